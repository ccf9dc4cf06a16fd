// libc++'s mdspan, and classes that have the names and the members of Kokkos's two kinds of View.
#include <hip/hip_runtime.h>
#include <mdspan>

namespace Kokkos {
struct LayoutLeft {};
struct LayoutRight {};
template <size_t Padding> struct layout_right_padded {};
namespace Impl {
struct SharedAllocationTracker { union { void *m_record; size_t m_record_bits; }; };
template <size_t... Sizes> struct ViewDimension { unsigned N0, N1; };
template <class Dimension, class Layout, class = void> struct ViewOffset { Dimension m_dim; size_t m_stride; };
template <class Layout, class Special> struct ViewMapping {
  int *m_impl_handle;
  ViewOffset<ViewDimension<0, 0, 2>, Layout> m_impl_offset;
};
template <class T, class Extents, class Layout, class Accessor> struct BasicView {
  SharedAllocationTracker m_tracker;
  T *m_handle;
  size_t padded_stride;
  Extents exts;
};
}
template <class Layout, class Special = void> struct View {
  Impl::SharedAllocationTracker m_track;
  Impl::ViewMapping<Layout, Special> m_map;
};
using Padded = Impl::BasicView<int, std::dextents<size_t, 2>, layout_right_padded<std::dynamic_extent>, std::default_accessor<int>>;
template <> struct View<Padded> : Padded {};
}

struct Doubling : std::default_accessor<int> {
  using reference = int;
  constexpr int access(int *data, size_t index) const { return 2 * data[index]; }
};

// printers.py has a printer for this.
struct Angle { int degrees; };

struct Spans {
  std::mdspan<int, std::dextents<int, 2>> right;
  std::mdspan<int, std::extents<short, 2, std::dynamic_extent>, std::layout_left> left;
  std::mdspan<int, std::dextents<size_t, 2>, std::layout_stride> strided;
  std::mdspan<int, std::dextents<int, 1>, std::layout_right, Doubling> doubled;
  std::mdspan<int, std::dextents<int, 2>> none;
  Kokkos::View<Kokkos::LayoutLeft> oldLeft;
  Kokkos::View<Kokkos::LayoutRight> oldRight;
  Kokkos::View<Kokkos::LayoutLeft, Doubling> special;
  Kokkos::View<Kokkos::Padded> padded;
};

__host__ __device__ int visit(Spans s, int i) {
  int own[6] = {i, i + 1, i + 2, i + 3, i + 4, i + 5};
  std::mdspan<int, std::extents<int, 2, 3>> small(own);
  Angle turn{90 + i};
  int sum = s.right[i, 1] + s.left[1, i] + s.strided[1, i % 2] + own[5];
  if (i == 2) s.right[2, 3] = sum; // all is set
  return sum;
}

__global__ void kernel(Spans s) { visit(s, threadIdx.x); }

int main() {
  int *data;
  hipHostMalloc(&data, 24 * sizeof(int));
  for (int i = 0; i < 24; i++) data[i] = i;
  Spans s{};
  s.right = decltype(s.right)(data, 3, 4);
  s.left = decltype(s.left)(data, 3);
  s.strided = {data + 1, {std::dextents<size_t, 2>(2, 2), std::array<size_t, 2>{8, 2}}};
  s.doubled = decltype(s.doubled)(data, 2);
  s.oldLeft.m_map = {data, {{2, 2}, 3}};
  s.oldRight.m_map = {data, {{2, 2}, 5}};
  s.special.m_map = {data, {{2, 2}, 3}};
  s.padded = {{{}, data, 5, std::dextents<size_t, 2>(2, 3)}};
  kernel<<<1, 3>>>(s);
  hipDeviceSynchronize();
  data[11] = 11; // the kernel has ended
  for (int i = 0; i < 3; i++) visit(s, i);
}
