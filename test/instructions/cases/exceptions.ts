// The exception flags of what has no like on the CPU. test/isa/exceptions.test.ts compares the rest with the CPU's.
import { type Case, check, f16, f32, f64, halves, inMode, packed, QUIET_NAN, type State } from '../case.ts';

const [INVALID, DENORMAL, DIV0, OVERFLOW, UNDERFLOW, INEXACT, INT_DIV0] = [1, 2, 4, 8, 16, 32, 64];
const SIGNALING_NAN = 0x7f80_0001;
const LARGEST = 0x7f7f_ffff;
const INFINITY = f32(Infinity);

function flagsAfter(text: string, given: State, flags: number, only?: RegExp): Case {
  return check(`${text}; s_getreg_b32 s4, FLAGS`, given, { s4: flags }, only);
}

/** DX10_CLAMP is cleared first. */
function raises(text: string, given: State, flags: number, only?: RegExp): Case {
  return flagsAfter(`s_setreg_imm32_b32 hwreg(1, 8, 1), 0; ${text}`, given, flags, only);
}

const FIXUP = 'v_div_fixup_f32 v0, v1, v2, v3';

export const EXCEPTIONS: Case[] = [
  raises('v_rcp_f32 v0, v1', { v1: (lane) => f32(lane - 5) }, DIV0 | INEXACT),
  raises('v_rcp_f32 v0, v1', { v1: (lane) => f32(lane === 5 ? 0 : 2), exec: (lane) => lane !== 5 }, 0),
  raises('v_rcp_f32 v1, v1; v_mul_f32 v1, 0, v1', { v1: 0 }, DIV0 | INVALID),
  raises('v_rcp_f32 v0, v1; s_setreg_imm32_b32 FLAGS, 16', { v1: 0 }, UNDERFLOW),
  raises('v_rcp_iflag_f32 v0, v1', { v1: f32 }, INT_DIV0),
  flagsAfter('v_rcp_f32 v0, v1', { v1: 0 }, 0, /gfx11/),
  flagsAfter('v_rcp_f32 v0, v1', { v1: 0 }, DIV0, /gfx9|gfx10|gfx12/),
  check(
    's_setreg_imm32_b32 hwreg(1, 16, 16), 0; s_getreg_b32 s4, hwreg(1, 12, 20); s_getreg_b32 s5, FLAGS',
    {},
    { s4: [0, 0] },
  ),

  raises('v_rsq_f32 v0, v1', { v1: f32(4) }, 0),
  raises('v_rsq_f32 v0, v1', { v1: 0 }, DIV0),
  raises('v_rsq_f32 v0, v1', { v1: f32(-1) }, INVALID),
  raises('v_exp_f32 v0, v1', { v1: (lane) => f32([3, Infinity, -Infinity][lane % 3]) }, 0),
  raises('v_exp_f32 v0, v1', { v1: f32(128) }, OVERFLOW | INEXACT),
  raises('v_exp_f32 v0, v1', { v1: f32(-130) }, UNDERFLOW | INEXACT),
  raises('v_log_f32 v0, v1', { v1: f32(8) }, 0),
  raises('v_sin_f32 v0, v1', { v1: INFINITY }, INVALID),
  raises('v_max_f32 v0, v1, v2', { v1: QUIET_NAN, v2: 1 }, 0),
  raises('v_max_f32 v0, v1, v2', { v1: SIGNALING_NAN, v2: 0 }, INVALID),
  raises('v_cmp_class_f32 vcc, v1, v2', { v1: SIGNALING_NAN, v2: 1 }, 0),
  raises('v_cmpx_lt_f32 v1, v2', { v1: 1, v2: 0 }, DENORMAL, /gfx1/),
  raises('v_add_f16 v0, v1, v2', { v1: 1, v2: 1 }, DENORMAL),
  raises('v_mul_legacy_f32 v0, v1, v2', { v1: 0, v2: INFINITY }, 0),
  raises('v_mad_f32 v0, v1, v2, v3', { v1: 0, v2: INFINITY, v3: 0 }, INVALID),
  raises('v_mad_f32 v0, v1, v2, v3', { v1: 0, v2: 0, v3: QUIET_NAN }, 0),
  raises('v_add_f32_e64 v0, v1, v1 clamp', { v1: LARGEST }, 0),
  raises('v_cvt_u32_f32 v0, v1', { v1: f32(-0.5) }, 0),
  raises('v_cvt_u32_f32 v0, v1', { v1: f32(-1) }, INVALID),
  raises('v_cvt_pkrtz_f16_f32 v0, v1, v2', { v1: f32(65536), v2: QUIET_NAN }, OVERFLOW | INEXACT),
  raises('v_cvt_pk_fp8_f32 v0, v1, v2', { v1: f32(1.5), v2: f32(1000) }, OVERFLOW | INEXACT),
  raises('v_cvt_pk_bf8_f32 v0, v1, v2', { v1: f32(1.5), v2: f32(1e-9) }, UNDERFLOW | INEXACT),
  // A NaN in one half does not excuse the other.
  raises('v_pk_mul_f16 v0, v1, v2', { v1: packed(0x7e00, 0x7c00), v2: 0 }, INVALID),
  raises('v_dot2_f32_f16 v0, v1, v2, v3', { v1: packed(f16(1), 0x7c00), v2: halves(1, 1), v3: 0 }, 0),
  raises('v_dot2_f32_f16 v0, v1, v2, v3', { v1: packed(f16(1), 0x7c00), v2: halves(1, 0), v3: 0 }, INVALID),
  raises('v_dual_mul_f32 v0, v1, v2 :: v_dual_add_f32 v3, v2, v1', { v1: 0, v2: INFINITY }, INVALID),
  raises('v_dual_add_f32 v0, v1, v2 :: v_dual_mul_f32 v3, v2, v1', { v1: 0, v2: INFINITY }, INVALID),
  raises('s_add_f32 s5, s5, s5', { s5: LARGEST, exec: false }, OVERFLOW | INEXACT),
  inMode(4, 0, raises('v_add_f32 v0, v1, v1', { v1: 1 }, 0)),
  inMode(4, 1, raises('v_add_f32 v0, v1, v1', { v1: 1 }, DENORMAL | UNDERFLOW | INEXACT)),

  raises('v_div_scale_f32 v0, vcc, v1, v1, v2', { v1: 0, v2: f32(1) }, 0),
  raises(FIXUP, { v1: QUIET_NAN, v2: 0, v3: f32(1) }, DIV0),
  raises(FIXUP, { v1: QUIET_NAN, v2: 0, v3: 0 }, INVALID),
  raises(FIXUP, { v1: QUIET_NAN, v2: f32(1), v3: 0 }, 0),
  raises(FIXUP, { v1: INFINITY, v2: f32(0.5), v3: LARGEST }, OVERFLOW | INEXACT),
  raises(FIXUP, { v1: 0, v2: LARGEST, v3: f32(1e-30) }, UNDERFLOW | INEXACT),

  raises('v_mfma_f64_4x4x4f64 v[6:7], v[2:3], v[4:5], 0', { v2: 0n, v4: f64(Infinity) }, INVALID, /gfx942/),
  raises('v_mfma_f64_4x4x4f64 v[6:7], v[2:3], v[4:5], 0', { v2: f64(2), v4: f64(3) }, 0, /gfx942/),
  raises('v_mfma_f32_4x4x1f32 v[4:7], v1, v2, 0', { v1: 0, v2: INFINITY }, 0, /gfx90a|gfx942/),

  // The product is far too small for a double, and still decides the direction.
  inMode(2, 1, check('v_fma_f64 v[0:1], v[2:3], v[2:3], 1.0', { v2: f64(2 ** -600) }, { v0: f64(1 + 2 ** -52) })),
];
