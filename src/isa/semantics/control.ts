/** Branches, calls, barriers and the other instructions that steer a wave. */
import type { Instruction } from '../instruction.js';
import type { Service } from '../ir/effects.js';
import { Bool } from '../ir/integer.js';
import { long } from '../ir/long.js';
import { TEMPORARY_SCALAR } from '../ir/state.js';
import { Scalar } from '../registers.js';
import { inFirstLane } from './cross-lane.js';
import { type Meaning, type Meanings, named, type Operation } from './operation.js';
import { signedImmediate } from './scalar-alu.js';
import { laneMask, Unsupported } from './sources.js';

const CYCLES_PER_SLEEP_UNIT = 64;
const Message = { interrupt: 1, releaseRegisters: 3 } as const;
const WORK_GROUP_BARRIER = -1;
/** A work-group may span two compute units, so gfx12 gives its fences the scope of a shader engine. */
const WORK_GROUP_SCOPE = 1;

/** Every instruction is complete before the next begins, so waits and hints have nothing to do. */
const HINTS = [
  named('s_*', 'nop wakeup setprio clause delay_alu version incperflevel decperflevel ttracedata ttracedata_imm'),
  named('s_*', 'waitcnt icache_inv inst_prefetch set_inst_prefetch_distance atc_probe atc_probe_buffer'),
  named('s_waitcnt_*', 'depctr vscnt vmcnt expcnt lgkmcnt'),
  named('s_wait_*', 'idle event alu loadcnt storecnt samplecnt bvhcnt expcnt dscnt kmcnt loadcnt_dscnt storecnt_dscnt'),
  named('s_prefetch_* s_prefetch_*_pc_rel', 'inst data'),
  named('s_dcache_*', 'discard discard_x2'),
  // These are only taken under a hardware debugger.
  named('s_cbranch_*', 'cdbgsys cdbguser cdbgsys_or_user cdbgsys_and_user'),
  's_buffer_prefetch_data v_nop v_pipeflush v_clrexcp ds_nop ds_gws_init',
].join(' ');

const CACHE_CONTROLS = [
  named('s_dcache_* s_dcache_*_vol', 'inv wb'),
  named('buffer_*', 'wbinvl1 wbinvl1_vol wbl2 invl2 inv gl0_inv gl1_inv'),
  's_gl1_inv global_inv global_wb global_wbinv',
].join(' ');

/** One thread runs all of a work-group's waves, so among them nothing is ever reordered. */
function staysInGroup({ name, modifiers: { sc0, sc1, scope } }: Instruction): boolean {
  return name === 'buffer_gl0_inv' || (sc0 === 1 && sc1 === 0) || (scope !== undefined && scope <= WORK_GROUP_SCOPE);
}

function nextPc(op: Operation): number {
  return op.pc + op.instruction.size;
}

function branchTarget(op: Operation): number {
  return nextPc(op) + signedImmediate(op) * 4;
}

function branchIf(condition: (op: Operation) => Bool): Meaning {
  return (op) => op.endPhase({ kind: 'branch', condition: condition(op), target: branchTarget(op) });
}

function ask(op: Operation, service: Service): void {
  op.endPhase({ kind: 'service', service });
}

export const CONTROL: Meanings = {
  [HINTS]: () => {},
  [CACHE_CONTROLS]: (op) => {
    if (!staysInGroup(op.instruction)) op.endPhase({ kind: 'fence' });
  },
  s_branch: branchIf(() => Bool.of(true)),
  s_cbranch_scc0: branchIf((op) => op.scc.not()),
  s_cbranch_scc1: branchIf((op) => op.scc),
  s_cbranch_vccz: branchIf((op) => laneMask(Scalar.vccLo, op.waveSize).eq(0)),
  s_cbranch_vccnz: branchIf((op) => laneMask(Scalar.vccLo, op.waveSize).ne(0)),
  s_cbranch_execz: branchIf((op) => op.exec.eq(0)),
  s_cbranch_execnz: branchIf((op) => op.exec.ne(0)),
  s_getpc_b64: (op) => op.setLong(long(nextPc(op))),
  s_setpc_b64: (op) => op.endPhase({ kind: 'jump', target: op.long(0) }),
  s_swappc_b64: (op) => {
    op.setLong(long(nextPc(op)));
    op.endPhase({ kind: 'call', target: op.long(0) });
  },
  s_call_b64: (op) => {
    op.setLong(long(nextPc(op)));
    op.endPhase({ kind: 'call', target: long(branchTarget(op)) });
  },
  's_endpgm s_endpgm_saved s_endpgm_ordered_ps_done': (op) => ask(op, { kind: 'end' }),
  's_code_end v_illegal': (op) => ask(op, { kind: 'illegal' }),
  s_trap: (op) => ask(op, { kind: 'trap', number: signedImmediate(op) & 0xff }),
  s_sleep: (op) => ask(op, { kind: 'sleep', cycles: (signedImmediate(op) & 0x7f) * CYCLES_PER_SLEEP_UNIT }),
  s_sleep_var: (op) => ask(op, { kind: 'sleep', cycles: CYCLES_PER_SLEEP_UNIT }),
  s_barrier: (op) => ask(op, { kind: 'barrier', arrives: true, waits: true }),
  s_barrier_signal: (op) => {
    if (op.word(0).known !== WORK_GROUP_BARRIER) throw new Unsupported();
    ask(op, { kind: 'barrier', arrives: true, waits: false });
  },
  s_barrier_wait: (op) => {
    if (signedImmediate(op) !== WORK_GROUP_BARRIER) throw new Unsupported();
    ask(op, { kind: 'barrier', arrives: false, waits: true });
  },
  ds_gws_barrier: (op) => {
    op.setScalar(TEMPORARY_SCALAR, inFirstLane(op, op.operands.data0));
    ask(op, { kind: 'gridBarrier' });
  },
  s_sendmsg: (op) => {
    const message = signedImmediate(op) & 0xff;
    const releasesRegisters = message === Message.releaseRegisters && op.context.target.canReleaseRegisters;
    if (message === Message.interrupt) ask(op, { kind: 'interruptHost' });
    else if (!releasesRegisters) throw new Unsupported();
  },
};
