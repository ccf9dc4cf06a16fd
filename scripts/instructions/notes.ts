// What is said about each instruction that is not simply exact. The first note whose pattern fits a name counts.

export type Status = 'approximate' | 'partial' | 'missing';

export interface Note {
  readonly status: Status;
  readonly pattern: RegExp;
  readonly names: string;
  readonly text: string;
}

function notes(status: Status, rows: readonly (readonly [RegExp, string, string])[]): Note[] {
  return rows.map(([pattern, names, text]) => ({ status, pattern, names, text }));
}

export const NOTES: readonly Note[] = [
  ...notes('approximate', [
    [
      /^v_(s_)?(rcp|rsq|sqrt|exp|log|sin|cos)_/,
      '`v_rcp`, `v_rsq`, `v_sqrt`, `v_exp`, `v_log`, `v_sin`, `v_cos`',
      "The manuals do not give the chips' tables. Ours are all but correctly rounded, so the last bits can differ",
    ],
    [
      /^v_(dual_)?dot\w+_b?f(16|32)_|^v_(mfma|smfmac|wmma|swmmac)_.*(f16|bf16_1k|p8|f8|xf32|f8f6f4)$/,
      'Dot and matrix products of f16, bf16, xf32 and the smaller floats',
      'The manuals do not give the order and width of the additions. We add the products as floats, and then the addend',
    ],
    [
      /^v_cvt_(scalef32_)?sr_/,
      '`v_cvt_sr_*`, `v_cvt_scalef32_sr_*`',
      'We add the top bits of the seed below the last bit that is kept, and cut. A chip may round a seed the other way',
    ],
    [/^s_mem(real)?time$/, '`s_memtime`, `s_memrealtime`', 'The clocks run, but say nothing of the speed of a chip'],
  ]),
  ...notes('partial', [
    [
      /^s_[gs]etreg/,
      '`s_getreg`, `s_setreg`',
      'MODE, the exception flags and enables, the scratch base, the apertures, the cycle counters and the place of the wave',
    ],
    [/^s_sendmsg(_rtn_b\d+)?$/, '`s_sendmsg`, `s_sendmsg_rtn`', 'Interrupts, releasing registers and the wall clock'],
    [/^s_barrier_(signal|wait)$/, '`s_barrier_signal`, `s_barrier_wait`', "The work-group's barrier"],
    [/^v_movrels/, '`v_movrels`, `v_movrelsd`', 'All but the DPP and SDWA forms'],
  ]),
  ...notes('missing', [
    [
      /^(image_|t?buffer_\w*format_|ds_bvh_)/,
      '`image_*`, `tbuffer_*`, `buffer_*_format_*`, `ds_bvh_*`',
      'Textures, typed buffers and ray tracing',
    ],
    [
      /^(exp(ort)?$|v_interp_|l?ds_(param|direct)_load|v_screen_partition_)|_ordered_(count|add)|_gs_reg_/,
      'Exports, interpolation, `v_screen_partition_4se_b32`, ordered counters, `ds_*_gs_reg_rtn`',
      'Only for graphics',
    ],
    [
      /^s_(rfe|setkill|sethalt|sendmsghalt)/,
      '`s_rfe`, `s_setkill`, `s_sethalt`, `s_sendmsghalt`',
      'For trap handlers, of which wavebreak runs none',
    ],
    [
      /^s_(cbranch_(join|._fork)|setvskip|subvector_loop_)/,
      '`s_cbranch_*_fork`, `s_cbranch_join`, `s_setvskip`, `s_subvector_loop_*`',
      'Kinds of control flow that compilers do not use',
    ],
    [
      /^s_(scratch_|buffer_(store|atomic))|^buffer_store_lds_/,
      '`s_scratch_*`, `s_buffer_store_*`, `s_buffer_atomic_*`, `buffer_store_lds_dword`',
      'Compilers do not emit them',
    ],
    [/^ds_(\w+_src2_|condxchg32_)/, '`ds_*_src2_*`, `ds_condxchg32_rtn_b64`', 'Compilers do not emit them'],
    [
      /^v_mfma_ld_scale_/,
      '`v_mfma_ld_scale_b32`',
      'By itself, and not as the first half of `v_mfma_scale_*`, it has no documented use',
    ],
    [/^ds_gws_sema_/, '`ds_gws_sema_*`', "Cooperative launches only use the global wave sync's barrier"],
    [
      /^s_(barrier_(init|join|leave|signal_isfirst)|get_barrier_state|alloc_vgpr)/,
      '`s_barrier_init`, `_join`, `_leave`, `_signal_isfirst`, `s_get_barrier_state`, `s_alloc_vgpr`',
      'Named barriers, the state of a barrier and dynamic registers, none of which HIP uses',
    ],
  ]),
];
