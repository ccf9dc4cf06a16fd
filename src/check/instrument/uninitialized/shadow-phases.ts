/** Adds the shadows' writes to an instruction's phases, for a wave that holds undefined bits. */
import { inputsOf, type Original } from '../../../gpu/instrument-contract.js';
import type { Instruction } from '../../../isa/instruction.js';
import type { Phase, Probe, Write } from '../../../isa/ir/effects.js';
import { type Int, int } from '../../../isa/ir/integer.js';
import type { Node } from '../../../isa/ir/node.js';
import { scalar, scalarPair, TEMPORARY_SCALAR } from '../../../isa/ir/state.js';
import { Scalar } from '../../../isa/registers.js';
import { laneMask } from '../../../isa/semantics/sources.js';
import type { WaveSize } from '../../../isa/targets.js';
import { zeroEffectsOf } from '../lanes/addends.js';
import { SHADOW_LAYOUTS, type ShadowLayout, shadowRow } from '../shadow-registers.js';
import type { ProbePoint } from '../sites.js';
import type { Definedness } from './definedness.js';
import { matrixShadows } from './matrix-shadows.js';
import { hasShadow, ShadowExpressions } from './shadow-expressions.js';

export function setScalar(index: number, value: Int): Write {
  return { kind: 'scalar', index, value };
}

function shadowWrites(write: Write, shadows: ShadowExpressions, layout: ShadowLayout, waveSize: WaveSize): Write[] {
  const { kind, index } = write;
  if (kind === 'scalar' && !hasShadow(index)) return [];
  const lane = kind === 'lane' ? write.lane.node : int(0).node;
  const value = shadows.bitsOf(write.value.node).or(shadows.bitsOf(lane).ne(0).toMask());
  const origin = shadows.originOf([write.value.node, lane]);
  if (kind === 'scalar')
    return [setScalar(layout.scalarShadows + index, value), setScalar(layout.scalarOrigins + index, origin)];
  // The lanes that are not written keep their undefined bits.
  const earlier = scalar(layout.rowOrigins + index);
  const allOn = scalarPair(layout.everOn).and(laneMask(Scalar.execLo, waveSize).not()).eq(0);
  const merged = kind === 'lane' ? origin.maxU(earlier) : origin.ne(0).or(allOn).select(origin, earlier);
  return [{ ...write, index: shadowRow(index), value }, setScalar(layout.rowOrigins + index, merged)];
}

function joinsLanes({ name }: Instruction): boolean {
  return name.startsWith('s_or_');
}

/** Returns the phase that follows an instruction, if it has made lanes part or meet. */
export function afterDivergence({ instruction, phases, context }: Original, definedness: Definedness): Phase[] {
  if (phases.at(-1)?.action?.kind !== 'lanesDiverged') return [];
  const { astray, everOn } = SHADOW_LAYOUTS[context.waveSize];
  const { low, high } = scalarPair(everOn).or(laneMask(Scalar.execLo, context.waveSize));
  const call: Probe['call'] = (wave) => definedness.execChanged(wave, joinsLanes(instruction));
  const action: Probe = { kind: 'probe', when: scalar(astray).ne(0), call };
  return [{ writes: [setScalar(everOn, low), setScalar(everOn + 1, high)], action }];
}

export function withShadows(phase: Phase, point: ProbePoint, original: Original, definedness: Definedness): Phase[] {
  const { writes, action } = phase;
  const { instruction } = original;
  const { waveSize } = original.context;
  const layout = SHADOW_LAYOUTS[waveSize];
  const shadows = new ShadowExpressions(layout, zeroEffectsOf(instruction));
  const noteUse = (nodes: readonly (Node | undefined)[]): Write[] => [
    ...[0, 1].map((word) => setScalar(layout.used + word, nodes[word] ? shadows.bitsOf(nodes[word]) : int(0))),
    setScalar(layout.usedOrigin, shadows.originOf(nodes.filter((node) => node !== undefined))),
  ];
  const checkUse = (nodes: readonly (Node | undefined)[], call: Probe['call']): Phase[] => {
    if (nodes.every((node) => !node || shadows.bitsOf(node).known === 0)) return [];
    const when = scalar(layout.used)
      .or(scalar(layout.used + 1))
      .ne(0);
    return [{ writes: noteUse(nodes) }, { writes: [], action: { kind: 'probe', when, call } }];
  };

  const newExec = [Scalar.execLo, Scalar.execHi].map(
    (index) => writes.find((write) => write.kind === 'scalar' && write.index === index)?.value.node,
  );
  const before = checkUse(newExec, (wave) => definedness.usedInExec(wave, point, joinsLanes(instruction)));
  const inputs = inputsOf(action);
  const added = writes.flatMap((write) => shadowWrites(write, shadows, layout, waveSize));
  switch (action?.kind) {
    case 'clock':
      added.push(...[0, 1].map((word) => setScalar(layout.scalarShadows + TEMPORARY_SCALAR + word, int(0))));
      break;
    case 'subroutine':
      return [...before, { writes: [...writes, ...added] }, ...matrixShadows(action, layout), { writes: [], action }];
    case 'branch':
    case 'jump':
    case 'call':
      before.push(
        ...checkUse(inputs, (wave) =>
          definedness.usedByWave(wave, point, action.kind === 'branch' ? 'branch' : 'address'),
        ),
      );
      break;
    case 'access':
    case 'scalarLoad':
      added.push(...noteUse(inputs));
      break;
    case 'copyVector':
    case 'copyScalar': {
      const call: Probe['call'] = (wave, from, to) => definedness.copyRegister(wave, action.kind, from, to);
      before.push({ writes: [], action: { kind: 'probe', inputs: [action.from, action.to], call } });
      break;
    }
  }
  return [...before, { writes: [...writes, ...added], action }];
}
