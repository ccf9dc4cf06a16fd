import { basename } from 'node:path';
import type { PythonFrame } from '../../runtime/triton/model.js';
import type { HostStack } from './host-stacks.js';

export function pythonStack(stack: readonly PythonFrame[]): HostStack {
  const frames = stack.map(({ file, line, function: name }) => ({
    function: name,
    position: { file: { path: file, name: basename(file) }, line },
    module: file,
    offset: 0,
  }));
  return { files: stack.map(({ file }) => file), frames: () => frames, entry: () => undefined };
}
