/**
 * What generated code writes down while the device is recorded, and reads back when the past is replayed: memory as it
 * was before it first changed, and the values that came from memory which the host can write.
 */
import { GRANULE_SHIFT, NEAR_BYTES } from '../common/addresses.js';
import type { WaveSize } from '../isa/targets.js';
import { Assembler, type Callee, ValueType } from './assembler.js';
import { locate } from './bounds.js';
import { PAGE_SHIFT, type Table } from './layout.js';
import { f64, i32, i32x4, i64, v128 } from './opcodes.js';
import { LaneLoop, pushQuadMask } from './wave-code.js';
import { accessEntry, assemblerFor, pushOffset, WideAssembler, type WideReach } from './wide.js';

/** A register of a wave of 64, so that saving one costs a scattered store little more than its cache misses do. */
export const BLOCK_SHIFT = 8;
export const BLOCK_BYTES = 1 << BLOCK_SHIFT;

/** An entry in `TapeArea.blocks` is a block's arena offset, as a double. */
export const BLOCK_ENTRY_BYTES = 8;

/** Low bits of an entry in `TapeArea.blocks`. Neither kind has an image in `TapeArea.images`. */
export const BlockFlag = { zero: 1, hostWritable: 2 } as const;

/** Who writes to a page unseen. The host is taken to leave device memory alone, until it is found to have stored there. */
export const HostPage = { never: 0, pinned: 1, device: 2 } as const;

/** A recorded device has one worker, so these lie where the other workers' entry caches would. */
export const TapeArea = {
  state: 0x90_0000,
  /** The rows of the access that is being replayed. */
  rows: 0x90_1000,
  hostPages: 0xa0_0000,
  stamps: 0xb0_0000,
  blocks: 0xd0_0000,
  turns: 0xd8_0000,
  values: 0xe0_0000,
  images: 0x100_0000,
} as const;

/** A `HostPage` in a byte, for each page or granule. */
export const HOST_PAGES: Table = {
  near: { start: TapeArea.hostPages, shift: PAGE_SHIFT },
  far: { start: NEAR_BYTES + 2 ** 28, shift: GRANULE_SHIFT },
};

/** A bit for each block, set once it is saved. */
export const STAMPS: Table = {
  near: { start: TapeArea.stamps, shift: BLOCK_SHIFT + 3 },
  far: { start: NEAR_BYTES + 2 ** 30, shift: BLOCK_SHIFT + 3 },
};

/** Byte offsets of words. A cursor is the address of its area's first free byte. */
export const TapeField = {
  blocks: TapeArea.state,
  turns: TapeArea.state + 4,
  values: TapeArea.state + 8,
  images: TapeArea.state + 12,
  /** In a replay, the values that are at hand end here. */
  valuesEnd: TapeArea.state + 16,
  /** The slow path sets this if a lane of the access in progress uses a copy of global memory. */
  bounced: TapeArea.state + 20,
  /** The words from here on are the recorder's own. */
  spare: TapeArea.state + 32,
} as const;

/** An area is emptied once its cursor has passed this, which leaves room for more than any one access adds. */
export const TAPE_LIMITS = {
  blocks: TapeArea.blocks + 0x6_0000,
  turns: TapeArea.turns + 0x6_0000,
  values: TapeArea.values + 0x10_0000,
  images: TapeArea.images + 0x20_0000,
} as const;

const VECTOR_BYTES = 16;

function routine(title: string, ...parameters: ValueType[]): Assembler {
  return new Assembler({ parameters, results: [] }, title);
}

function pushField(code: Assembler, field: number): Assembler {
  return code.i32(0).memory(i32.load, field);
}

function setField(code: Assembler, field: number, local: number, plus: number): void {
  code.i32(0).get(local).i32(plus).op(i32.add).memory(i32.store, field);
}

/** `address` is a local. */
export function pushIsHostWritable(code: Assembler, address: number): Assembler {
  return accessEntry(code, HOST_PAGES, address);
}

/** Takes an address and a length other than 0. The wide routine also takes the window. */
function buildSave(reach?: WideReach): Assembler {
  const parameters = [ValueType.i32, ValueType.i32, ...(reach ? [ValueType.i32] : [])];
  const code = assemblerFor(reach, { parameters, results: [] }, 'save');
  const [START, LENGTH, WINDOW] = [0, 1, 2];
  if (code instanceof WideAssembler) code.get(WINDOW).setWindow();
  const [block, last, stamp, bit, entry, cursor] = [0, 1, 2, 3, 4, 5].map(() => code.local(ValueType.i32));
  const [value, any] = [code.local(ValueType.v128), code.local(ValueType.v128)];
  const saveImage = (): void => {
    pushField(code, TapeField.images).set(cursor).i32(0).op(i32x4.splat).set(any);
    for (let at = 0; at < BLOCK_BYTES; at += VECTOR_BYTES) {
      code.get(cursor).get(entry).data(v128.load, at).tee(value).memory(v128.store, at);
      code.get(any).get(value).op(v128.or).set(any);
    }
    code.get(any).op(v128.any_true).when(
      () => setField(code, TapeField.images, cursor, BLOCK_BYTES),
      () => code.get(entry).i32(BlockFlag.zero).op(i32.or).set(entry),
    );
  };
  code.get(START).i32(BLOCK_SHIFT).op(i32.shr_u).set(block);
  code.get(START).get(LENGTH).op(i32.add).i32(1).op(i32.sub).i32(BLOCK_SHIFT).op(i32.shr_u).set(last);
  code.loop((next) => {
    accessEntry(code.get(block).i32(BLOCK_SHIFT).op(i32.shl).set(entry), STAMPS, entry).tee(stamp);
    code.i32(1).get(block).i32(7).op(i32.and).op(i32.shl).tee(bit).op(i32.and).op(i32.eqz).when(() => {
      accessEntry(code, STAMPS, entry, () => code.get(stamp).get(bit).op(i32.or));
      pushIsHostWritable(code, entry);
      code.when(() => code.get(entry).i32(BlockFlag.hostWritable).op(i32.or).set(entry), saveImage);
      pushOffset(pushField(code, TapeField.blocks).tee(cursor), entry).op(f64.convert_i64_s).memory(f64.store);
      setField(code, TapeField.blocks, cursor, BLOCK_ENTRY_BYTES);
    });
    code.get(block).i32(1).op(i32.add).tee(block).get(last).op(i32.le_u).jumpIf(next);
  });
  return code;
}

/** Takes a row and the mask of its lanes. It writes 0 and one word if they all hold that, or else 1 and the row. */
function buildLogRow(waveSize: WaveSize): Assembler {
  const code = routine('logRow', ValueType.i32, ValueType.i64);
  const [ROW, EXEC] = [0, 1];
  const loop = new LaneLoop(code, waveSize, EXEC);
  const [cursor, first, differing] = [code.local(ValueType.i32), code.local(ValueType.i32), code.local(ValueType.v128)];
  code.get(EXEC).op(i64.ctz).op(i32.wrap_i64).set(loop.lane);
  loop.pushInRow(ROW);
  code.memory(i32.load).set(first);
  loop.activeQuads(() => {
    loop.pushInRow(ROW);
    code.memory(v128.load).get(first).op(i32x4.splat).op(v128.xor).get(EXEC);
    pushQuadMask(code, loop.lane);
    code.op(v128.and).get(differing).op(v128.or).set(differing);
  });
  pushField(code, TapeField.values).tee(cursor).get(differing).op(v128.any_true).memory(i32.store);
  code.get(differing).op(v128.any_true).when(
    () => {
      for (let at = 0; at < waveSize * 4; at += VECTOR_BYTES) {
        code.get(cursor).get(ROW).memory(v128.load, at).memory(v128.store, 4 + at);
      }
      setField(code, TapeField.values, cursor, 4 + waveSize * 4);
    },
    () => setField(code.get(cursor).get(first).memory(i32.store, 4), TapeField.values, cursor, 8),
  );
  return code;
}

/** Sets a local to the address of the next value of a replay. */
function findValues(code: Assembler, cursor: number, refill: Callee): void {
  pushField(pushField(code, TapeField.values), TapeField.valuesEnd).op(i32.ge_u).when(() => code.call(refill));
  pushField(code, TapeField.values).set(cursor);
}

/** Takes the row to fill with what `logRow` wrote. */
function buildTakeRow(waveSize: WaveSize, refill: Callee): Assembler {
  const code = routine('takeRow', ValueType.i32);
  const ROW = 0;
  const cursor = code.local(ValueType.i32);
  const fill = (opcode: number, step: number, bytes: number): void => {
    for (let at = 0; at < waveSize * 4; at += VECTOR_BYTES) {
      code.get(ROW).get(cursor).memory(opcode, 4 + at * step).memory(v128.store, at);
    }
    setField(code, TapeField.values, cursor, 4 + bytes);
  };
  findValues(code, cursor, refill);
  code.get(cursor).memory(i32.load).when(() => fill(v128.load, 1, waveSize * 4), () => fill(v128.load32_splat, 0, 4));
  return code;
}

/** One engine's routines for recording, or for replaying. */
export class Tape {
  readonly save: Callee;
  private wideSave: Callee | undefined;
  private readonly turnOver: Callee;
  private readonly rowRoutines = new Map<WaveSize, Callee>();

  /** `turnOver` empties the areas of a recording, and brings a replay its next values. */
  constructor(
    private readonly memory: WebAssembly.Memory,
    readonly replays: boolean,
    turnOver: () => void,
  ) {
    this.save = buildSave().link(memory);
    this.turnOver = { signature: { parameters: [], results: [] }, call: turnOver };
  }

  saveWide(reach: WideReach): Callee {
    this.wideSave ??= buildSave(reach).link();
    return this.wideSave;
  }

  /** Takes the address and the length of data from the stack. */
  emitSave(code: Assembler): void {
    if (code instanceof WideAssembler) code.get(code.window).call(this.saveWide(code.reach));
    else code.call(this.save);
  }

  /** `logRow`, or in a replay `takeRow`. */
  rowRoutine(waveSize: WaveSize): Callee {
    const routine =
      this.rowRoutines.get(waveSize) ??
      (this.replays ? buildTakeRow(waveSize, this.turnOver) : buildLogRow(waveSize)).link(this.memory);
    this.rowRoutines.set(waveSize, routine);
    return routine;
  }

  /** Call this at the end of an access, where nothing that has been saved still waits to be written. */
  makeRoom(code: Assembler): void {
    code.i32(0);
    for (const area of ['blocks', 'values', 'images'] as const) {
      pushField(code, TapeField[area]).i32(TAPE_LIMITS[area]).op(i32.gt_u).op(i32.or);
    }
    code.when(() => code.call(this.turnOver));
  }

  /** Wraps the routine of `buildScalarLoad`. A replay also puts the values back where they came from. */
  aroundScalarLoad(load: Callee, bytes: number, reach: WideReach | undefined): Assembler {
    const code = assemblerFor(reach, load.signature, 'taped scalar load');
    const [ADDRESS, REGISTERS] = [1, 3];
    const [start, inArena, cursor] = [0, 1, 2].map(() => code.local(ValueType.i32));
    const store = bytes === 1 ? i32.store8 : bytes === 2 ? i32.store16 : i32.store;
    const copy = (from: number, to: number, put = (at: number) => code.memory(i32.store, at)): void => {
      for (let at = 0; at < bytes; at += 4) {
        code.get(to).get(from).memory(i32.load, at);
        put(at);
      }
    };
    for (const parameter of load.signature.parameters.keys()) code.get(parameter);
    code.call(load).op(i32.eqz).when(() => code.i32(0).return());
    code.block((outside) => {
      code.get(ADDRESS).op(i32.wrap_i64).set(start).get(ADDRESS).i64(32).op(i64.shr_u).op(i32.wrap_i64);
      locate(code, start, outside);
      code.i32(1).set(inArena);
    });
    pushIsHostWritable(code.get(inArena).op(i32.eqz), start).op(i32.or).when(() => {
      if (this.replays) {
        findValues(code, cursor, this.turnOver);
        copy(cursor, REGISTERS);
        code.get(inArena).when(() => copy(cursor, start, (at) => code.data(store, at)));
      } else {
        code.get(inArena).when(() => this.emitSave(code.get(start).i32(bytes)));
        pushField(code, TapeField.values).set(cursor);
        copy(REGISTERS, cursor);
      }
      setField(code, TapeField.values, cursor, Math.max(bytes, 4));
      if (!this.replays) this.makeRoom(code);
    });
    return code.i32(1);
  }
}
