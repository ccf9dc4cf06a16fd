// Generated code is a tree of text, so that a kernel that fails can be cut down.

export interface Code {
  readonly parts: readonly (string | number | Code)[];
  /** An expression's C type, or 'statement'. Code of one kind can stand in for any other of that kind. */
  readonly kind?: string;
  /** The simplest code that could stand here. */
  readonly simplest?: Code;
}

export function code(strings: TemplateStringsArray, ...values): Code {
  return { parts: strings.flatMap((text, index) => [text, values[index] ?? []].flat()) };
}

export function statement({ parts }: Code): Code {
  return { parts: [...parts, '\n'], kind: 'statement', simplest: { parts: [] } };
}

function childrenOf(node: Code): Code[] {
  return node.parts.filter((part) => typeof part === 'object');
}

export function render(node: Code): string {
  return node.parts.map((part) => (typeof part === 'object' ? render(part) : part)).join('');
}

export function replaced(node: Code, old: Code, replacement: Code): Code {
  if (node === old) return replacement;
  const parts = node.parts.map((part) => (typeof part === 'object' ? replaced(part, old, replacement) : part));
  return parts.every((part, index) => part === node.parts[index]) ? node : { ...node, parts };
}

function descendantsOf(node: Code): Code[] {
  return childrenOf(node).flatMap((child) => [child, ...descendantsOf(child)]);
}

/** Every way to replace one node with something smaller, those that save the most first. */
export function simplifications(root: Code) {
  const options = descendantsOf(root).flatMap((old) => {
    const operands =
      old.kind && old.kind !== 'statement' ? childrenOf(old).filter(({ kind }) => kind === old.kind) : [];
    const size = render(old).length;
    const smaller = old.simplest ? [old.simplest, ...operands] : operands;
    return smaller.map((replacement) => ({ old, replacement, saving: size - render(replacement).length }));
  });
  return options.filter(({ saving }) => saving > 0).sort((a, b) => b.saving - a.saving);
}
