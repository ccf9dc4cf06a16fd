// The generators whose device code lies in librocrand.so: exact where their streams are defined, and else by their moments.
#include "check.h"

#include <array>
#include <rocrand/rocrand.h>

#define RAND(call) EXPECT((call) == ROCRAND_STATUS_SUCCESS)

constexpr int COUNT = 1 << 16;
constexpr u64 SEED = 0x1234'5678'9abc'def0;

/** Fills a buffer from a new generator, with one of the rocrand_generate functions. */
template <class T, class... Parameters>
std::vector<T> draw(rocrand_rng_type type, rocrand_status (*generate)(rocrand_generator, T *, size_t, Parameters...),
                    Parameters... parameters) {
  rocrand_generator generator;
  Buffer<T> out(COUNT);
  RAND(rocrand_create_generator(&generator, type));
  if (type < ROCRAND_RNG_QUASI_DEFAULT) RAND(rocrand_set_seed(generator, SEED));
  RAND(generate(generator, out.data, COUNT, parameters...));
  auto values = out.read();
  RAND(rocrand_destroy_generator(generator));
  return values;
}

/** Philox 4x32 with ten rounds, keyed by the seed. */
u32 philox(int index) {
  std::array<u32, 4> x = {u32(index / 4)};
  u32 low = u32(SEED), high = SEED >> 32;
  for (int round = 0; round < 10; round++, low += 0x9e3779b9, high += 0xbb67ae85) {
    u64 p = 0xd2511f53ull * x[0], q = 0xcd9e8d57ull * x[2];
    x = {u32(q >> 32) ^ x[1] ^ low, u32(q), u32(p >> 32) ^ x[3] ^ high, u32(p)};
  }
  return x[index % 4];
}

/** Sobol's first dimension is the Gray code of the index, mirrored. */
u32 sobol(int index) { return __builtin_bitreverse32(index ^ index >> 1); }

template <class T> void expectMoments(const char *what, const std::vector<T> &values, double mean, double variance) {
  double drift = 0, spread = 0;
  for (double value : values) drift += (value - mean) / COUNT, spread += (value - mean) * (value - mean) / COUNT;
  // Five standard errors, for a distribution whose tails are no heavier than these.
  bool close = fabs(drift) < 5 * sqrt(variance / COUNT) && fabs(spread / variance - 1) < 5 * sqrt(2.5 / COUNT);
  if (!close) printf("%s: the mean is %g and the variance %g\n", what, mean + drift, spread);
  EXPECT(close);
}

int main() {
  expectEqual("Philox", draw(ROCRAND_RNG_PSEUDO_PHILOX4_32_10, rocrand_generate), tabulate<u32>(COUNT, philox));
  expectEqual("Sobol", draw(ROCRAND_RNG_QUASI_SOBOL32, rocrand_generate), tabulate<u32>(COUNT, sobol));
  expectMoments("MTGP, uniform", draw(ROCRAND_RNG_PSEUDO_MTGP32, rocrand_generate_uniform), 0.5, 1. / 12);
  expectMoments("MTGP, normal", draw(ROCRAND_RNG_PSEUDO_MTGP32, rocrand_generate_normal_double, 3., 2.), 3, 4);
  expectMoments("Philox, normal", draw(ROCRAND_RNG_PSEUDO_PHILOX4_32_10, rocrand_generate_normal, -1.f, .5f), -1, .25);
  expectMoments("Philox, Poisson", draw(ROCRAND_RNG_PSEUDO_PHILOX4_32_10, rocrand_generate_poisson, 20.), 20, 20);
  expectMoments("MRG, uniform", draw(ROCRAND_RNG_PSEUDO_MRG32K3A, rocrand_generate_uniform_double), 0.5, 1. / 12);
  expectMoments("XORWOW, uniform", draw(ROCRAND_RNG_PSEUDO_XORWOW, rocrand_generate_uniform), 0.5, 1. / 12);
  return finish("rocrand");
}
