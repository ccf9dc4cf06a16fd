// Conversions to and from 8-bit floats. The CPU finds the nearest one by searching through all of them.
#pragma once
#include "formats.h"

/** `random` of 0 to 1 rounds up by chance; without it, ties go to even. */
inline double rounded(Format f, float value, double random = -1) {
  if (std::isnan(value)) return NAN;
  double magnitude = std::fabs(value);
  int below = 0;
  while (below < 128 && finiteMagnitude(f, below + 1) <= magnitude) below++;
  double low = finiteMagnitude(f, below), way = (magnitude - low) / (finiteMagnitude(f, below + 1) - low);
  int nearest = below + (random >= 0 ? way + random >= 1 : way > 0.5 || (way == 0.5 && below % 2));
  if (nearest > 127 || !std::isfinite(valueOf(f, nearest))) return f.kind == Format::IEEE ? value * INFINITY : NAN;
  return nearest == 0 && f.kind == Format::NO_MINUS_ZERO ? 0 : std::copysign(valueOf(f, nearest), value);
}

/** Every 8-bit value, each midpoint, their neighbours, and the extremes. */
inline std::vector<float> floatsAround(Format f) {
  std::vector<float> values = {INFINITY, -INFINITY, NAN, 1e30f, -1e30f, 1e-40f, -1e-30f};
  for (int code = 0; code < 128; code++)
    for (float value : {finiteMagnitude(f, code), (finiteMagnitude(f, code) + finiteMagnitude(f, code + 1)) / 2})
      values.insert(values.end(), {value, -value, std::nextafterf(value, 0), -std::nextafterf(value, INFINITY)});
  return values;
}

template <class F> void checkWidening(const char *what, F operation, Format f, int first, int count) {
  std::vector<double> device, cpu;
  for (int base = 0; base < 256; base += WAVE) {
    Registers a;
    for (int lane = 0; lane < WAVE; lane++) a.set(lane, first, 8, base + lane);
    Registers d = apply(operation, a, a, a, a);
    for (int lane = 0; lane < WAVE; lane++)
      for (int n = 0; n < count; n++) {
        device.push_back(valueOf(F32, d.get(lane, n, 32)));
        cpu.push_back(valueOf(f, a.get(lane, first + n, 8)));
      }
  }
  expectEqual(what, device, cpu);
}

/** One byte is rounded by chance, or two to nearest. The other bytes stay. */
template <class F> void checkNarrowing(const char *what, F operation, Format f, int first, int count) {
  std::vector<float> values = floatsAround(f);
  std::vector<double> device, cpu;
  for (size_t base = 0; base < values.size(); base += WAVE) {
    Registers sources[2], old, seeds;
    for (int lane = 0; lane < WAVE; lane++)
      for (int n = 0; n < 2; n++) sources[n].set(lane, 0, 32, bitsOf(values[(base + lane + 99 * n) % values.size()]));
    Registers d = apply(operation, sources[0], sources[1], old, seeds);
    for (int lane = 0; lane < WAVE; lane++)
      for (int byte = 0; byte < 4; byte++) {
        device.push_back(valueOf(f, d.get(lane, byte, 8)));
        cpu.push_back(valueOf(f, old.get(lane, byte, 8)));
        if (byte < first || byte >= first + count) continue;
        float value = valueOf(F32, sources[byte - first].get(lane, 0, 32));
        cpu.back() = rounded(f, value, count == 1 ? std::ldexp(seeds.get(lane, 0, 32), -32) : -1);
      }
  }
  expectEqual(what, device, cpu);
}

#define AT_BYTE(name, format, byte)                                      \
  checkWidening(OPERATION(cvt_f32_##name(a, byte)), format, byte, 1),    \
  checkNarrowing(OPERATION(cvt_sr_##name##_f32(a, k, c, byte)), format, byte, 1)
#define AT_HALF(name, format, half)                                          \
  checkWidening(OPERATION(cvt_pk_f32_##name(a, half)), format, 2 * half, 2), \
  checkNarrowing(OPERATION(cvt_pk_##name##_f32(a, b, c, half)), format, 2 * half, 2)

inline void checkConversions() {
  AT_BYTE(fp8, FP8, 0), AT_BYTE(fp8, FP8, 1), AT_BYTE(bf8, BF8, 2), AT_BYTE(bf8, BF8, 3);
  AT_HALF(fp8, FP8, 0), AT_HALF(fp8, FP8, 1), AT_HALF(bf8, BF8, 0), AT_HALF(bf8, BF8, 1);
}
