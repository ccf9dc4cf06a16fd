#include <omp.h>
#include <stdio.h>

int main(void) {
  int squares[1000], on_host = 1;
  long sum = 0;
#pragma omp target teams distribute parallel for map(from : squares) map(tofrom : on_host) reduction(+ : sum)
  for (int i = 0; i < 1000; i++) {
    squares[i] = i * i;
    sum += i;
    if (i == 0) on_host = omp_is_initial_device();
  }
  printf("on host %d, last square %d, sum %ld\n", on_host, squares[999], sum);
}
