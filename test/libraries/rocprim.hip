// rocPRIM's device-wide algorithms, beside the standard library's. They lean on DPP, permutes and look-back between groups.
#include "check.h"

#include <functional>
#include <numeric>
#include <rocprim/config.hpp>

// This rocPRIM is older than gfx11, whose DPP is that of gfx10.
#if defined(__GFX11__) || defined(__GFX12__)
#undef ROCPRIM_NAVI
#define ROCPRIM_NAVI 1
#endif

#include <rocprim/rocprim.hpp>

// Enough for several work-groups of every algorithm, with a partial one at the end.
constexpr int COUNT = 30'011;

/** Calls an algorithm twice, as rocPRIM asks: once for the size of its scratch space, and once to run. */
#define RUN(algorithm, ...)                                                                                            \
  do {                                                                                                                 \
    size_t bytes = 0;                                                                                                  \
    HIP(rocprim::algorithm(nullptr, bytes, __VA_ARGS__));                                                              \
    Buffer<u8> space(bytes);                                                                                           \
    HIP(rocprim::algorithm(space.data, bytes, __VA_ARGS__));                                                           \
    HIP(hipDeviceSynchronize());                                                                                       \
  } while (0)

template <class T> std::vector<T> firstOf(const Buffer<T> &buffer, const Buffer<u32> &count) {
  auto values = buffer.read();
  values.resize(count.read()[0]);
  return values;
}

void reduceAndScan() {
  // Whole numbers, so that the order of additions does not matter.
  auto numbers = tabulate<double>(COUNT, [](int i) { return i32(scramble(i)); });
  Buffer<double> in(numbers), total(1), scanned(COUNT);
  RUN(reduce, in.data, total.data, COUNT);
  RUN(inclusive_scan, in.data, scanned.data, COUNT);
  std::partial_sum(numbers.begin(), numbers.end(), numbers.begin());
  expectEqual("reduce", total.read(), {numbers.back()});
  expectEqual("inclusive_scan", scanned.read(), numbers);
}

void sortPairs() {
  auto keys = tabulate<i16>(COUNT, scramble);
  auto order = tabulate<int>(COUNT, [](int i) { return i; });
  Buffer<i16> keysIn(keys), keysOut(COUNT);
  Buffer<int> orderIn(order), orderOut(COUNT);
  RUN(radix_sort_pairs, keysIn.data, keysOut.data, orderIn.data, orderOut.data, COUNT);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return keys[a] < keys[b]; });
  expectEqual("radix_sort_pairs, values", orderOut.read(), order);
  expectEqual("radix_sort_pairs, keys", keysOut.read(), tabulate<i16>(COUNT, [&](int i) { return keys[order[i]]; }));
}

void mergeSort() {
  auto keys = tabulate<float>(COUNT, [](int i) { return i32(scramble(i)) / 7.f; });
  Buffer<float> in(keys), out(COUNT);
  RUN(merge_sort, in.data, out.data, COUNT, rocprim::greater<float>());
  std::sort(keys.begin(), keys.end(), std::greater<>());
  expectEqual("merge_sort", out.read(), keys);
}

struct IsMultipleOfThree {
  BOTH bool operator()(u64 x) const { return x % 3 == 0; }
};

void selectSome() {
  auto numbers = tabulate<u64>(COUNT, scramble64);
  Buffer<u64> in(numbers), out(COUNT);
  Buffer<u32> selected(1);
  RUN(select, in.data, out.data, selected.data, COUNT, IsMultipleOfThree());
  numbers.erase(std::remove_if(numbers.begin(), numbers.end(), std::not_fn(IsMultipleOfThree())), numbers.end());
  expectEqual("select", firstOf(out, selected), numbers);
}

void countRunsAndBins() {
  const int binCount = 16;
  auto samples = tabulate<int>(COUNT, [](int i) { return scramble(i / 5 + i / 13) % (4 * binCount); });
  std::vector<int> values;
  std::vector<u32> lengths, bins(binCount);
  for (int sample : samples) {
    if (values.empty() || values.back() != sample) values.push_back(sample), lengths.push_back(0);
    lengths.back()++;
    bins[sample / 4]++;
  }
  Buffer<int> in(samples), valuesOut(COUNT);
  Buffer<u32> lengthsOut(COUNT), runs(1), binsOut(binCount);
  RUN(run_length_encode, in.data, COUNT, valuesOut.data, lengthsOut.data, runs.data);
  RUN(histogram_even, in.data, COUNT, binsOut.data, binCount + 1, 0, 4 * binCount);
  expectEqual("run_length_encode, values", firstOf(valuesOut, runs), values);
  expectEqual("run_length_encode, lengths", firstOf(lengthsOut, runs), lengths);
  expectEqual("histogram_even", binsOut.read(), bins);
}

int main() {
  reduceAndScan();
  sortPairs();
  mergeSort();
  selectSome();
  countRunsAndBins();
  return finish("rocprim");
}
