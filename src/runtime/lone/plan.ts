export interface KernelLaunch {
  readonly kernel: { readonly name: string };
}
