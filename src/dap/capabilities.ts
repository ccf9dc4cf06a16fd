import type { DebugProtocol } from '@vscode/debugprotocol';

export const CAPABILITIES: DebugProtocol.Capabilities = {
  exceptionBreakpointFilters: [
    {
      filter: 'check',
      label: 'Findings of wavebreak check',
      description:
        'Races, bad accesses, undefined values and deadlocks. Set it before the launch. Waves cannot step back then.',
    },
    { filter: 'hiperr', label: "Failed calls of HIP's API" },
    { filter: 'throw', label: 'C++ exceptions of the host' },
  ],
  supportsConfigurationDoneRequest: true,
  supportsTerminateRequest: true,
  supportsFunctionBreakpoints: true,
  supportsConditionalBreakpoints: true,
  supportsHitConditionalBreakpoints: true,
  supportsLogPoints: true,
  supportsDataBreakpoints: true,
  supportsDataBreakpointBytes: true,
  supportsInstructionBreakpoints: true,
  supportsExceptionInfoRequest: true,
  supportsStepBack: true,
  supportsSteppingGranularity: true,
  supportsDelayedStackTraceLoading: true,
  supportsEvaluateForHovers: true,
  supportsClipboardContext: true,
  supportsValueFormattingOptions: true,
  supportsSetVariable: true,
  supportsSetExpression: true,
  supportsCompletionsRequest: true,
  supportsReadMemoryRequest: true,
  supportsWriteMemoryRequest: true,
  supportsDisassembleRequest: true,
};
