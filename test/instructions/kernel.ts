// Turns cases into one kernel, in which work-group N runs case N. It has none of the waits that hardware would need.
import { type Case, OLD } from './case.ts';

const ROW_WORDS = 64;
const CELL_ROWS = 4;

export interface Machine {
  readonly target: string;
  readonly waveSize: 32 | 64;
}

export function linesOf({ text }: Case, { target, waveSize }: Machine): string[] {
  const spellings = {
    vcc: waveSize === 32 ? 'vcc_lo' : 'vcc',
    RETURN: { gfx942: 'sc0', gfx950: 'sc0', gfx1201: 'th:TH_ATOMIC_RETURN' }[target] ?? 'glc',
    FLAGS: target === 'gfx1201' ? 'hwreg(18, 0, 7)' : 'hwreg(3, 0, 7)',
    RAW_BUFFER: target.startsWith('gfx9') ? '0x00027000' : '0x31016000',
  };
  return text.replace(/\b(vcc|RETURN|FLAGS|RAW_BUFFER)\b/g, (word) => spellings[word]).split('; ');
}

/** A misspelt constant is undefined, and must not pass for 0. */
function wordOf(value): number {
  if (!Number.isInteger(Number(value))) throw new Error(`${value} is not a word`);
  return Number(value) >>> 0;
}

/** For each register that the value fills, its word in each lane. */
function rowsOf(value, { waveSize }: Machine): number[][] {
  const split = (part) =>
    typeof part === 'bigint' ? [part, part >> 32n].map((half) => BigInt.asUintN(32, half)) : part;
  const wordsAt = (lane) => [typeof value === 'function' ? value(lane, waveSize) : value].flat().flatMap(split);
  const lanes = Array.from({ length: waveSize }, (_, lane) => wordsAt(lane));
  return lanes[0].map((_, row) => lanes.map((words) => wordOf(words[row])));
}

/** How to move word `index` of a place from v56, and back to it. */
function accessTo(place: string, index: number, { waveSize }: Machine): [string, string] {
  const [vcc, exec, mask] = waveSize === 32 ? ['vcc_lo', 'exec_lo', 's28'] : ['vcc', 'exec', 's[28:29]'];
  const offset = `offset:${4 * index}`;
  const register = place.replace(/(?<=^[sv])\d+$/, (number) => String(Number(number) + index));
  const special = {
    lds: [`ds_write_b32 v60, v56 ${offset}`, `ds_read_b32 v56, v60 ${offset}`],
    global: [`global_store_dword v60, v56, s[24:25] ${offset}`, `global_load_dword v56, v60, s[24:25] ${offset}`],
    scratch: [
      `s_mov_b32 s27, 0\nscratch_store_dword off, v56, s27 ${offset}`,
      `s_mov_b32 s27, 0\nscratch_load_dword v56, off, s27 ${offset}`,
    ],
    vcc: [`v_cmp_ne_u32 ${vcc}, 0, v56`, `v_cndmask_b32 v56, 0, 1, ${vcc}`],
    exec: [`v_cmp_ne_u32 ${mask}, 0, v56\ns_mov_b${waveSize} ${exec}, ${mask}`, `v_cndmask_b32 v56, 0, 1, ${mask}`],
    scc: ['v_readfirstlane_b32 s26, v56', 'v_mov_b32 v56, s26'],
  };
  const fill =
    place[0] === 'v' ? `v_mov_b32 ${register}, v56` : `v_readfirstlane_b32 s27, v56\ns_mov_b32 ${register}, s27`;
  return special[place] ?? [fill, `v_mov_b32 v56, ${register}`];
}

function header({ target }: Machine): string {
  return `.text
.globl cases
.p2align 8
.type cases,@function
cases:
s_load_dwordx2 s[20:21], s[0:1], 0
s_mov_b32 s30, ${target === 'gfx1201' ? 'ttmp9' : 's2'}
v_lshlrev_b32 v60, 4, v0
v_lshlrev_b32 v61, 2, v0
`;
}

const localBytesOf = (target: string) => (target === 'gfx950' ? 160 * 1024 : 2048);

function footer({ target, waveSize }: Machine): string {
  return `s_endpgm
.rodata
.p2align 6
.amdhsa_kernel cases
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_kernarg_size 8
.amdhsa_group_segment_fixed_size ${localBytesOf(target)}
.amdhsa_private_segment_fixed_size 16
.amdhsa_next_free_vgpr 96
.amdhsa_next_free_sgpr 32
.amdhsa_float_denorm_mode_32 3
${/gfx90a|gfx942|gfx950/.test(target) ? '.amdhsa_accum_offset 64' : ''}
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - { .name: cases, .symbol: cases.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8, .wavefront_size: ${waveSize},
      .group_segment_fixed_size: ${localBytesOf(target)}, .private_segment_fixed_size: 16, .sgpr_count: 32, .vgpr_count: 96,
      .max_flat_workgroup_size: 64,
      .args: [{ .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }] }
.end_amdgpu_metadata
`;
}

/** The assembly, the words that its buffer starts with, and where in them each case leaves its results. */
export function kernelOf(cases: readonly Case[], machine: Machine) {
  const { waveSize } = machine;
  const [exec, mask] = waveSize === 32 ? ['exec_lo', 's28'] : ['exec', 's[28:29]'];
  const words: number[] = [];
  const lines = [header(machine)];
  const addRow = (row: number[], pair: number) => {
    lines.push(`s_add_u32 s${pair}, s20, ${4 * words.length}`, `s_addc_u32 s${pair + 1}, s21, 0`);
    return words.push(...Array.from({ length: ROW_WORDS }, (_, lane) => row[lane] ?? 0)) - ROW_WORDS;
  };

  const results = cases.map((each, number) => {
    lines.push(`s_cmp_eq_u32 s30, ${number}`, `s_cbranch_scc0 .Lafter${number}`, 's_mov_b32 m0, -1');
    addRow([], 24);
    words.push(...Array((CELL_ROWS - 1) * ROW_WORDS).fill(0));
    // The buffer does not cross a 4 GiB line, so no carry is needed.
    lines.push('v_add3_u32 v62, s24, v60, 0', 'v_mov_b32 v63, s25');
    const { exec: activeLanes = true, ...others } = each.given;
    for (const [place, value] of Object.entries({ v0: OLD, scc: false, ...others, exec: activeLanes })) {
      for (const [index, row] of rowsOf(value, machine).entries()) {
        addRow(row, 22);
        lines.push('global_load_dword v56, v61, s[22:23]', accessTo(place, index, machine)[0]);
      }
    }
    lines.push('s_cmp_lg_u32 s26, 0', ...linesOf(each, machine), 's_cselect_b32 s26, 1, 0');
    lines.push(`s_mov_b${waveSize} ${mask}, ${exec}`, `s_mov_b${waveSize} ${exec}, -1`);
    const rows = Object.entries(each.expected).flatMap(([place, value]) =>
      rowsOf(value, machine).map((expected, index) => {
        const start = addRow(
          expected.map((word) => ~word >>> 0),
          22,
        );
        lines.push(accessTo(place, index, machine)[1], 'global_store_dword v61, v56, s[22:23]');
        return { name: index ? `${place}[${index}]` : place, start, expected };
      }),
    );
    lines.push('s_endpgm', `.Lafter${number}:`);
    return rows;
  });
  return { assembly: [...lines, footer(machine)].join('\n'), words: Uint32Array.from(words), results };
}
