/** Which face of a cube a direction points at, and where on it. */
import { type Float, single } from '../ir/float.js';
import type { Meaning, Meanings } from './operation.js';

/** `byAxis` gives the results for when x, y or z is the longest. */
function onFace(byAxis: (x: Float, y: Float, z: Float) => readonly [Float, Float, Float]): Meaning {
  return (op) => {
    const precision = op.precision(32);
    const [x, y, z] = [0, 1, 2].map((source) => op.float(source, precision));
    const [onX, onY, onZ] = byAxis(x, y, z);
    const zIsLongest = z.abs().ge(x.abs()).and(z.abs().ge(y.abs()));
    op.setFloat(zIsLongest.select(onZ, y.abs().ge(x.abs()).select(onY, onX)), precision);
  };
}

function bySign(axis: Float, positive: Float, negative = positive.neg()): Float {
  return axis.lt(0).select(negative, positive);
}

export const CUBE: Meanings = {
  v_cubeid_f32: onFace((x, y, z) => [
    bySign(x, single(0), single(1)),
    bySign(y, single(2), single(3)),
    bySign(z, single(4), single(5)),
  ]),
  v_cubesc_f32: onFace((x, _, z) => [bySign(x, z.neg()), x, bySign(z, x)]),
  v_cubetc_f32: onFace((_, y, z) => [y.neg(), bySign(y, z), y.neg()]),
  v_cubema_f32: onFace((x, y, z) => [x.mul(2), y.mul(2), z.mul(2)]),
};
