import { hex } from '../../common/hex.js';
import { attempt } from '../../common/user-error.js';
import type { Service, SourcePosition, WaveFrame } from '../../service/index.js';
import { sourcePath } from '../../service/index.js';
import type { Fields } from '../output.js';
import { recordsOf } from '../output.js';

export function positionFields(position: SourcePosition | undefined): Fields {
  return { file: position?.file.name, fullname: position && sourcePath(position.file), line: position?.line };
}

export function frameFields(frame: WaveFrame, withArguments: boolean): Fields {
  return {
    level: frame.level,
    addr: hex(frame.pc, 16),
    func: frame.function ?? '??',
    args: withArguments ? frame.argumentSummaries().map((argument) => ({ ...argument })) : undefined,
    ...positionFields(frame.position),
    from: frame.library,
    arch: `amdgcn:${frame.architecture}`,
  };
}

/** The frame has its arguments, on either side. Undefined unless the selected thread is stopped. */
export async function selectedFrameFields(service: Service): Promise<Fields | undefined> {
  const view = service.at(service.selection);
  const { focus, host } = view;
  if (focus.thread?.state !== 'stopped') return undefined;
  const frame = view.waveFrame();
  if (frame) return frameFields(frame, true);
  const { level, addr, func, ...place } = ((await attempt(async () => host?.mi('-stack-info-frame')))?.frame ??
    {}) as Fields;
  const listed = await attempt(async () => host?.mi(`-stack-list-arguments 2 ${level} ${level}`));
  const args = recordsOf(recordsOf(listed?.['stack-args'])[0]?.args).map(({ name, value = '...' }) => ({
    name,
    value,
  }));
  return { level, addr, func, args, ...place };
}
