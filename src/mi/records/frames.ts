import { hex } from '../../common/hex.js';
import { attempt } from '../../common/user-error.js';
import { tupleOf, tuplesOf } from '../../session/host/mi.js';
import type { Session } from '../../session/session.js';
import type { Frame } from '../../source/frames/model.js';
import { sourcePath } from '../../source/symbols/index.js';
import type { SourcePosition } from '../../source/symbols/model.js';
import type { Fields } from '../output.js';

export function positionFields(position: SourcePosition | undefined): Fields {
  return { file: position?.file.name, fullname: position && sourcePath(position.file), line: position?.line };
}

export function frameFields(session: Session, frame: Frame, withArguments: boolean): Fields {
  const { level, pc, position, function: symbol } = frame;
  return {
    level,
    addr: hex(pc, 16),
    func: symbol?.name ?? '??',
    args: withArguments ? session.evaluator.frameArguments(frame).map((argument) => ({ ...argument })) : undefined,
    ...positionFields(position),
    from: position ? undefined : session.code.list().find(({ symbols }) => symbols === symbol?.code)?.uri,
    arch: `amdgcn:${symbol?.code.processor ?? session.device?.target.name}`,
  };
}

/** With its arguments, on either side. Undefined unless the thread in focus is stopped. */
export async function focusedFrameFields(session: Session): Promise<Fields | undefined> {
  const { focus, host } = session;
  if (focus?.thread.state !== 'stopped') return undefined;
  const frame = session.focusedFrame();
  if (frame) return frameFields(session, frame, true);
  const { level, addr, func, ...place } =
    tupleOf((await attempt(async () => host?.mi('-stack-info-frame')))?.frame) ?? {};
  const listed = await attempt(async () => host?.mi(`-stack-list-arguments 2 ${level} ${level}`));
  const args = tuplesOf(tuplesOf(listed?.['stack-args'])[0]?.args).map(({ name, value = '...' }) => ({ name, value }));
  return { level, addr, func, args, ...place };
}
