// Runs one kernel of the list that is linked with this, and prints each work-item's log and then the results.
#include "host.h"
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

extern Kernel *const KERNELS[];

enum { ITEMS = 8, LENGTH = 256, N = 19 };

thread_local ThreadIdx threadIdx;
static thread_local Call *innermost;
static thread_local FILE *stream;
static pthread_barrier_t barrier;
static Kernel *kernel;
static int in[LENGTH], out[LENGTH];
static float x[LENGTH], y[LENGTH];

void __syncthreads() { pthread_barrier_wait(&barrier); }

Call::Call(const char *function) : function(function), caller(innermost) { innermost = this; }
Call::~Call() { innermost = caller; }

void logCalls(Call &call, char when, int line, int count, ...) {
  va_list list;
  va_start(list, count);
  call.line = line;
  call.count = count;
  for (int i = 0; i < count; i++) call.variables[i] = {va_arg(list, char *), va_arg(list, void *), va_arg(list, int)};
  va_end(list);
  // A caller is in the middle of its statement.
  for (Call *each = &call; each; each = each->caller, when = 'm') {
    fprintf(stream, "%u %s %d %c", threadIdx.x, each->function, each->line, when);
    for (int i = 0; i < each->count; i++) {
      const Logged &variable = each->variables[i];
      fprintf(stream, " %s=", variable.name);
      for (int at = 0; at < variable.size; at++) fprintf(stream, "%02x", ((const unsigned char *)variable.bytes)[at]);
    }
    fputc('\n', stream);
  }
}

static void *runItem(void *item) {
  char *text;
  size_t size;
  threadIdx.x = (long)item;
  stream = open_memstream(&text, &size);
  kernel(in, x, out, y, N);
  fclose(stream);
  return text;
}

int main(int, char **arguments) {
  kernel = KERNELS[atoi(arguments[1])];
  for (int i = 0; i < LENGTH; i++) {
    in[i] = (i * 7919 + 13) % 101;
    x[i] = (i * 104729 + 7) % 37 / 4.f + 1;
  }
  printf("%d %d %p %p %p %p\n", ITEMS, N, in, x, out, y);
  pthread_t threads[ITEMS];
  pthread_barrier_init(&barrier, nullptr, ITEMS);
  for (long item = 0; item < ITEMS; item++) pthread_create(threads + item, nullptr, runItem, (void *)item);
  char *logs[ITEMS];
  for (int item = 0; item < ITEMS; item++) pthread_join(threads[item], (void **)logs + item);
  for (int i = 0; i < LENGTH; i++) printf("%d%c", in[i], i < LENGTH - 1 ? ',' : '\n');
  for (int i = 0; i < LENGTH; i++) printf("%g%c", x[i], i < LENGTH - 1 ? ',' : '\n');
  for (int i = 0; i < LENGTH; i++) printf("%d%c", out[i], i < LENGTH - 1 ? ',' : '\n');
  for (char *log : logs) fputs(log, stdout);
}
