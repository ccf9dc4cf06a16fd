/** Times every kind of access in a loop of its own, so that one which is far slower than the median stands out. */
import { buildKernel, generatedSource } from '../test/support/toolchain.ts';
import { ACCESS_KINDS, type AccessKind } from './access-kinds.ts';
import { onWavebreak, timeLaunches } from './launch.ts';
import { figure, table } from './table.ts';

const TURNS = 16_000;
/** V8 has optimised a routine after the first few. */
const ROUNDS = 12;
const SPACE_BYTES = 8192;
const TABLE_LANES = 64;

const waveSizeOf = (target: string): number => (target.startsWith('gfx9') ? 64 : 32);

function loopOf({ text, isActive }: AccessKind, number: number, waveSize: number): string {
  const execWords = ['exec_lo', 'exec_hi'].slice(0, waveSize / 32).map((name, word) => {
    const bits = Array.from({ length: 32 }, (_, lane) => Number(isActive(32 * word + lane)) * 2 ** lane);
    return `s_mov_b32 ${name}, ${bits.reduce((sum, bit) => sum + bit)}`;
  });
  return [
    `s_cmp_eq_u32 s20, ${number}\ns_cbranch_scc0 .Lafter${number}`,
    ...execWords,
    `.Lloop${number}:`,
    text,
    `s_sub_u32 s21, s21, 1\ns_cbranch_scc0 .Lloop${number}\ns_endpgm\n.Lafter${number}:`,
  ].join('\n');
}

/** Launch N times kind N, since the kernel counts its launches. Its buffers are the lanes' offsets, and the data. */
function kernelOf(kinds: readonly AccessKind[], target: string): string {
  const waveSize = waveSizeOf(target);
  const mode = waveSize === 64 ? [0x2_7000, 0x2_7000] : [0x3101_6000, 0x1101_6000];
  return `.text
.globl sweep
.p2align 8
.type sweep,@function
sweep:
s_load_dwordx2 s[2:3], s[0:1], 0
s_load_dwordx2 s[4:5], s[0:1], 8
s_getpc_b64 s[6:7]
s_add_u32 s6, s6, launches@rel32@lo+4
s_addc_u32 s7, s7, launches@rel32@hi+12
s_load_dword s20, s[6:7], 0
s_add_u32 s21, s20, 1
s_cmp_eq_u32 s21, ${kinds.length}
s_cselect_b32 s21, 0, s21
v_mov_b32 v1, 0
v_mov_b32 v2, s21
global_store_dword v1, v2, s[6:7]
v_mad_u32_u24 v0, s20, ${TABLE_LANES}, v0
v_lshlrev_b32 v0, 2, v0
global_load_dword v1, v0, s[2:3]
v_add3_u32 v2, s4, v1, 0
v_mov_b32 v3, s5
${['shared', 'private'].map((space, at) => `s_mov_b64 s[6:7], src_${space}_base\nv_mov_b32 v${4 + 2 * at}, v1\nv_mov_b32 v${5 + 2 * at}, s7`).join('\n')}
${[8, 9, 10, 11].map((row) => `v_add3_u32 v${row}, v0, ${row}, 1.0`).join('\n')}
s_mov_b64 s[8:9], s[4:5]
s_mov_b32 s10, 0x7ffffffe
s_mov_b32 s11, ${mode[0]}
s_mov_b32 s12, s4
s_or_b32 s13, s5, ${4 << 16}
s_mov_b32 s14, 1024
s_mov_b32 s15, ${mode[1]}
s_mov_b32 m0, 0
s_mov_b32 s21, ${TURNS - 1}
${kinds.map((kind, number) => loopOf(kind, number, waveSize)).join('\n')}
s_endpgm
.data
.p2align 2
launches: .long 0
.rodata
.p2align 6
.amdhsa_kernel sweep
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_kernarg_size 16
.amdhsa_group_segment_fixed_size ${SPACE_BYTES}
.amdhsa_private_segment_fixed_size ${SPACE_BYTES}
.amdhsa_next_free_vgpr 16
.amdhsa_next_free_sgpr 32
${/gfx90a|gfx94|gfx95/.test(target) ? '.amdhsa_accum_offset 16' : ''}
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.target: amdgcn-amd-amdhsa--${target}
amdhsa.kernels:
  - { .name: sweep, .symbol: sweep.kd, .kernarg_segment_size: 16, .kernarg_segment_align: 8, .wavefront_size: ${waveSize},
      .group_segment_fixed_size: ${SPACE_BYTES}, .private_segment_fixed_size: ${SPACE_BYTES}, .sgpr_count: 32,
      .vgpr_count: 16, .max_flat_workgroup_size: 64,
      .args: [{ .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global },
              { .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global }] }
.end_amdgpu_metadata
`;
}

async function kindsOf(target: string): Promise<AccessKind[]> {
  const source = generatedSource('kinds.s', ACCESS_KINDS.map(({ text }) => `${text}\n`).join(''));
  const errors = await buildKernel(source, { target, toolchain: 'newer' }).then(
    () => '',
    (error: { stderr: string }) => error.stderr,
  );
  return ACCESS_KINDS.filter((_, index) => !errors.includes(`kinds.s:${index + 1}:`));
}

/** Returns the nanoseconds of one instruction of each kind, less the time of an empty loop. */
async function timeKinds(target: string): Promise<Map<AccessKind, number>> {
  const empty = { title: '', text: '', words: 1, offsetOf: () => 0, isActive: () => true };
  const kinds = [empty, ...(await kindsOf(target))];
  const source = generatedSource('sweep.s', kernelOf(kinds, target));
  const launcher = { ...(await onWavebreak(source, target, ['run', '--jobs', '1'])), repeats: ROUNDS * kinds.length };
  const offsets = Int32Array.from({ length: kinds.length * TABLE_LANES }, (_, at) =>
    kinds[Math.floor(at / TABLE_LANES)].offsetOf(at % TABLE_LANES),
  );
  const args = [offsets, new Int32Array(SPACE_BYTES / 4)];
  const { milliseconds } = await timeLaunches(launcher, 'sweep', {
    grid: [1, 1],
    block: [waveSizeOf(target), 1],
    args,
  });
  const [launch, ...best] = kinds.map((_, kind) =>
    Math.min(...milliseconds.filter((_, at) => at % kinds.length === kind)),
  );
  return new Map(best.map((time, kind) => [kinds[kind + 1], ((time - launch) * 1e6) / TURNS]));
}

export async function accessTable(targets: readonly string[]): Promise<string> {
  const columns: { times: Map<AccessKind, number>; median: number }[] = [];
  for (const target of targets) {
    console.error(`timing accesses on ${target}`);
    const times = await timeKinds(target);
    const perWord = [...times].map(([{ words }, time]) => time / words).sort((a, b) => a - b);
    columns.push({ times, median: perWord[perWord.length >> 1] });
  }
  const cells = (kind: AccessKind): string[] =>
    columns.flatMap(({ times, median }) => {
      const time = times.get(kind);
      return time === undefined ? ['', ''] : [time, time / kind.words / median].map(figure);
    });
  const timed = ACCESS_KINDS.filter((kind) => columns.some(({ times }) => times.has(kind)));
  return table([
    ['Access', ...targets.flatMap((target) => [`${target}, ns`, 'a word / median'])],
    ...timed.map((kind) => [kind.title, ...cells(kind)]),
    ['Median, for each word', ...columns.flatMap(({ median }) => [figure(median), ''])],
  ]);
}
