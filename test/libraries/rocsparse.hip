// Products, a conversion and a triangular solve from librocsparse.so, beside dense loops. Small whole numbers keep them exact.
#include "check.h"

#include <rocsparse/rocsparse.h>

#define SPARSE(call) EXPECT((call) == rocsparse_status_success)

constexpr int N = 300;
constexpr auto PLAIN = rocsparse_operation_none;
const double ONE = 1, ZERO = 0;

/** A lower triangle with ones on its diagonal. Every 50th row is full, so rows differ much in length. */
double entry(int row, int column) {
  if (column >= row) return column == row;
  u32 random = scramble(row * N + column);
  return row % 50 == 49 || random % 16 == 0 ? 1 + (random >> 8) % 5 : 0;
}

struct Rows {
  std::vector<int> starts = {0}, columns;
  std::vector<double> values;

  template <class F> explicit Rows(F entryAt) {
    for (int row = 0; row < N; row++) {
      for (int column = 0; column < N; column++)
        if (double value = entryAt(row, column)) columns.push_back(column), values.push_back(value);
      starts.push_back(values.size());
    }
  }
};

/** The matrix times each column of N numbers. */
std::vector<double> times(const std::vector<double> &columns) {
  return tabulate<double>(columns.size(), [&](int i) {
    double sum = 0;
    for (int k = 0; k < N; k++) sum += entry(i % N, k) * columns[i / N * N + k];
    return sum;
  });
}

std::vector<double> denseColumns(int count) {
  return tabulate<double>(N * count, [](int i) { return int(scramble(~i) % 19) - 9; });
}

struct Matrix {
  Rows rows{entry};
  int size = rows.values.size();
  Buffer<int> starts{rows.starts}, columns{rows.columns};
  Buffer<double> values{rows.values};
  rocsparse_handle handle;
  rocsparse_mat_descr kind;
  rocsparse_mat_info analysis;

  Matrix() {
    SPARSE(rocsparse_create_handle(&handle));
    SPARSE(rocsparse_create_mat_descr(&kind));
    SPARSE(rocsparse_create_mat_info(&analysis));
  }

#define CSR size, kind, values.data, starts.data, columns.data
#define SCALED_CSR size, &ONE, kind, values.data, starts.data, columns.data

  void multiplyVector() {
    auto x = denseColumns(1);
    Buffer<double> in(x), plain(N), adaptive(N), byCoordinates(N);
    SPARSE(rocsparse_dcsrmv(handle, PLAIN, N, N, SCALED_CSR, nullptr, in.data, &ZERO, plain.data));
    expectEqual("csrmv", plain.read(), times(x));

    SPARSE(rocsparse_dcsrmv_analysis(handle, PLAIN, N, N, CSR, analysis));
    SPARSE(rocsparse_dcsrmv(handle, PLAIN, N, N, SCALED_CSR, analysis, in.data, &ZERO, adaptive.data));
    expectEqual("adaptive csrmv", adaptive.read(), times(x));

    Buffer<int> rowOf(size);
    SPARSE(rocsparse_csr2coo(handle, starts.data, size, N, rowOf.data, rocsparse_index_base_zero));
    SPARSE(rocsparse_dcoomv(handle, PLAIN, N, N, size, &ONE, kind, values.data, rowOf.data, columns.data, in.data, &ZERO,
                            byCoordinates.data));
    expectEqual("coomv", byCoordinates.read(), times(x));
  }

  void multiplyMatrix() {
    const int width = 21;
    auto x = denseColumns(width);
    Buffer<double> in(x), out(N * width);
    SPARSE(rocsparse_dcsrmm(handle, PLAIN, PLAIN, N, width, N, SCALED_CSR, in.data, N, &ZERO, out.data, N));
    expectEqual("csrmm", out.read(), times(x));
  }

  void transpose() {
    size_t bytes;
    SPARSE(rocsparse_csr2csc_buffer_size(handle, N, N, size, starts.data, columns.data, rocsparse_action_numeric, &bytes));
    Buffer<u8> space(bytes);
    Buffer<int> newStarts(N + 1), newColumns(size);
    Buffer<double> newValues(size);
    SPARSE(rocsparse_dcsr2csc(handle, N, N, size, values.data, starts.data, columns.data, newValues.data, newColumns.data,
                              newStarts.data, rocsparse_action_numeric, rocsparse_index_base_zero, space.data));
    Rows transposed([](int row, int column) { return entry(column, row); });
    expectEqual("csr2csc, starts", newStarts.read(), transposed.starts);
    expectEqual("csr2csc, rows", newColumns.read(), transposed.columns);
    expectEqual("csr2csc, values", newValues.read(), transposed.values);
  }

  /** Each row's wave spins until the rows that it needs are done. */
  void solve() {
    const auto policy = rocsparse_solve_policy_auto;
    auto x = denseColumns(1);
    size_t bytes;
    SPARSE(rocsparse_dcsrsv_buffer_size(handle, PLAIN, N, CSR, analysis, &bytes));
    Buffer<u8> space(bytes);
    Buffer<double> product(times(x)), out(N);
    SPARSE(rocsparse_dcsrsv_analysis(handle, PLAIN, N, CSR, analysis, rocsparse_analysis_policy_force, policy, space.data));
    SPARSE(rocsparse_dcsrsv_solve(handle, PLAIN, N, SCALED_CSR, analysis, product.data, out.data, policy, space.data));
    expectEqual("csrsv", out.read(), x);
  }
};

int main() {
  Matrix matrix;
  matrix.multiplyVector();
  matrix.multiplyMatrix();
  matrix.transpose();
  matrix.solve();
  return finish("rocsparse");
}
