import type { RowRange, Subroutine } from '../isa/ir/effects.js';
import type { LaneStep, Rows } from '../isa/ir/subroutine-steps.js';
import type { WaveSize } from '../isa/targets.js';
import { Assembler, type Label, ValueType } from './assembler.js';
import { ExpressionCompiler } from './expression-compiler.js';
import { WaveField } from './layout.js';
import { LocalPool } from './local-pool.js';
import { i32, v128 } from './opcodes.js';
import { emitProduct, type RowAddress } from './product-tiles.js';
import { LaneLoop, rowOffset } from './wave-code.js';

const WAVE = 0;

/** The routine takes a wave, and then the address of the first register of each of these. */
export function rangesOf({ inputs, output }: Subroutine): RowRange[] {
  return [...inputs, output];
}

function emitLanes(code: Assembler, step: LaneStep, inputRows: number, to: RowAddress, waveSize: WaveSize): void {
  const { input, values, period } = step;
  const [wave, quad, target] = [0, 1, 2].map(() => code.local(ValueType.i32));
  const loop = new LaneLoop(code, waveSize, -1);
  const nodes = values.map(({ node }) => node);
  const expressions = new ExpressionCompiler(code, new LocalPool(code), { waveSize, wave, lane: loop.lane, quad }, nodes);
  // The expressions are shown a wave whose first register is the input's.
  if (input === undefined) code.get(WAVE).set(wave);
  else code.get(1 + input).i32(WaveField.vectors).op(i32.sub).set(wave);
  const storeEach = (pushValue: (row: number) => void): void => {
    for (const row of nodes.keys()) {
      code.get(target);
      pushValue(row);
      code.memory(v128.store, to.offset + row * waveSize * 4);
    }
  };
  const copyIfRepeated = (distance: number, done: Label): void => {
    for (let row = 0; row < inputRows; row++) {
      const at = rowOffset(row, waveSize);
      code.get(quad).memory(v128.load, at).get(quad).memory(v128.load, at - distance).op(v128.xor);
      if (row > 0) code.op(v128.or);
    }
    code.op(v128.any_true).op(i32.eqz).when(() => {
      storeEach((row) => code.get(target).memory(v128.load, to.offset + row * waveSize * 4 - distance));
      code.jump(done);
    });
  };
  loop.everyQuad(() => {
    loop.pushInRow(wave);
    code.set(quad);
    loop.pushInRow(to.base);
    code.set(target);
    code.block((done) => {
      if (period) code.get(loop.lane).i32(period).op(i32.ge_u).when(() => copyIfRepeated(4 * period, done));
      storeEach((row) => expressions.vector(nodes[row]));
    });
  });
}

export function buildSubroutine(subroutine: Subroutine, waveSize: WaveSize): Assembler {
  const parameters = [ValueType.i32, ...rangesOf(subroutine).map(() => ValueType.i32)];
  const code = new Assembler({ parameters, results: [] }, 'subroutine');
  const addressOf = (rows: Rows): RowAddress => {
    if (rows === 'output') return { base: parameters.length - 1, offset: 0 };
    return 'input' in rows ? { base: 1 + rows.input, offset: 0 } : { base: WAVE, offset: rowOffset(rows.temporary, waveSize) };
  };
  for (const step of subroutine.describe()) {
    if (step.kind === 'lanes') emitLanes(code, step, subroutine.inputs[step.input ?? 0].count, addressOf(step.to), waveSize);
    else emitProduct(code, step, { waveSize, wave: WAVE, to: addressOf(step.to), addend: step.addend && addressOf(step.addend) });
  }
  return code;
}
