// Everyday kernels, with one statement to a line. Each runs in one block of 8 work-items, on buffers of 256 elements.
#define KERNEL_ARGUMENTS const int *in, const float *x, int *out, float *y, int n

__global__ void sumOfSquares(KERNEL_ARGUMENTS) {
  float part = 0;
  for (int i = threadIdx.x; i < n; i += 8) {
    float v = x[i];
    part += v * v;
  }
  y[threadIdx.x] = part;
}

__device__ int countdown(long seed, int p, const int *in, float *y) {
  int total = seed;
  for (int g = in[3] % 2 + 1; g; g -= 1) {
    for (p = 2; p; p -= 1) {
      total += in[p + g + seed];
      y[64 + seed] = total;
    }
  }
  return total;
}

__global__ void reusedParameter(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  int start = in[t] + 77;
  out[t] = countdown(t, start, in, y) + start;
}

__device__ inline int weigh(int value, int weight) {
  int scaled = value * weight;
  return scaled + (value >> 2);
}

__global__ void inlinedInLoop(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  int total = 0;
  int last = t;
  for (int i = t; i < n; i += 4) {
    total += weigh(in[i], last);
    last = in[i + 32] & 7;
    out[32 + t] = last;
  }
  out[t] = total + last;
}

__global__ void treeReduction(KERNEL_ARGUMENTS) {
  __shared__ int partial[8];
  int t = threadIdx.x;
  int mine = in[t] + in[t + 8];
  partial[t] = mine;
  __syncthreads();
  for (int half = n / 4; half > 0; half >>= 1) {
    if (t < half) {
      int other = partial[t + half];
      mine += other;
      partial[t] = mine;
    }
    __syncthreads();
  }
  out[t] = mine;
}

__global__ void tiledProduct(KERNEL_ARGUMENTS) {
  __shared__ float tile[8];
  int row = threadIdx.x;
  float sum = 0;
  for (int base = 0; base < n; base += 8) {
    tile[row] = x[base + row];
    __syncthreads();
    for (int k = 0; k < 8; k++) {
      float a = x[64 + row * 8 + k];
      float b = tile[k];
      sum += a * b;
    }
    __syncthreads();
  }
  y[row] = sum;
}

__global__ void stencil(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  int first = t * n;
  float left = x[first];
  float middle = x[first + 1];
  for (int i = 2; i < n / 2; ++i) {
    float right = x[first + i];
    float mean = (left + middle + right) * 0.25f;
    y[first + i] = mean;
    left = middle;
    middle = right;
  }
  y[first] = left - middle;
}

__global__ void collatz(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  unsigned value = in[t] % 12 + 1;
  int steps = 0;
  unsigned highest = value;
  while (value != 1) {
    if (value % 2 == 0) {
      value /= 2;
    } else {
      value = 3 * value + 1;
      if (value > highest)
        highest = value;
    }
    steps++;
  }
  out[t] = steps;
  out[t + 8] = highest;
}

__global__ void binarySearch(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  int wanted = in[t + 100];
  int low = 0;
  int high = n;
  while (low < high) {
    int middle = (low + high) / 2;
    int probe = in[middle] + middle;
    if (probe == wanted)
      break;
    if (probe < wanted)
      low = middle + 1;
    else
      high = middle;
  }
  out[t] = low * 100 + high;
}

__global__ void normalise(KERNEL_ARGUMENTS) {
  int row = threadIdx.x;
  x += row * n;
  y += row * n;
  n -= 12;
  float largest = 0;
  for (int j = 0; j < n; j++) {
    float value = x[j];
    largest = value > largest ? value : largest;
  }
  float total = 0;
  for (int j = 0; j < n; j++) {
    float shifted = largest - x[j] + 1;
    y[j] = shifted;
    total += shifted;
  }
  float scale = 1 / total;
  for (int j = 0; j < n; j++)
    y[j] *= scale;
}

struct Point { float x, y; };

__device__ inline Point moved(Point from, float by) {
  from.x += by;
  from.y -= by * 0.5f;
  return from;
}

__global__ void forces(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  Point own = {x[2 * t], x[2 * t + 1]};
  Point force = {0, 0};
  for (int j = 0; j < n / 4; j++) {
    if (j == t)
      continue;
    Point other = {x[2 * j], x[2 * j + 1]};
    float dx = other.x - own.x;
    float dy = other.y - own.y;
    float distance = dx * dx + dy * dy + 1;
    force.x += dx * distance;
    force.y += dy * distance;
    own = moved(own, 2);
  }
  y[2 * t] = force.x;
  y[2 * t + 1] = force.y;
}

__device__ inline void order(int &low, int &high) {
  if (low > high) {
    int spare = low;
    low = high;
    high = spare;
  }
}

__global__ void median(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  int a = in[t];
  int b = in[t + 8];
  int c = in[t + 16];
  order(a, b);
  out[t + 8] = a;
  order(b, c);
  out[t + 16] = c;
  order(a, b);
  out[t] = b;
}

__global__ void privateHistogram(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  int bins[40];
  for (int b = 0; b < 40; b++)
    bins[b] = 0;
  bins[3] = 7;
  out[t + 8] = in[t];
  bins[3] = t;
  for (int i = 0; i < n / 4; i++) {
    int bin = in[t + i] % 40;
    bins[bin] += i + 1;
    out[t + 16] = bin;
  }
  out[t] = bins[in[t] % 40];
  bins[0] = -1;
  out[t + 24] = n;
}

__device__ __attribute__((noinline)) unsigned long mix(unsigned long state, int rounds) {
  do {
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    rounds--;
  } while (rounds > 0);
  return state;
}

__global__ void hashes(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  unsigned long state = in[t] + 1;
  unsigned hash = 2166136261;
  const int *next = in + t;
  const int *end = next + n / 6;
  while (next != end) {
    hash ^= *next++;
    hash *= 16777619;
    state = mix(state + hash, t % 3);
  }
  hash ^= hash >> 15;
  hash += state >> 40;
  out[t] = hash;
}

__global__ void sparseRow(KERNEL_ARGUMENTS) {
  int row = threadIdx.x;
  if (row >= n - 12)
    return;
  int begin = in[row] % 16;
  int end = begin + in[row + 1] % 5;
  double dot = 0;
  for (int at = begin; at < end; at++) {
    int column = in[at + 40];
    double entry = x[at];
    dot += entry * x[column];
  }
  y[row] = dot;
}

__global__ void branches(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  int kind = in[t] % 3;
  int offset = 5;
  if (kind == 0) {
    offset = in[t + 1];
    out[t + 8] = offset;
  } else if (kind == 1) {
    offset = 9;
    out[t + 16] = kind;
  }
  int shifted = offset + 100;
  out[t + 24] = shifted;
  switch (in[t + 2] % 4) {
    case 0:
      shifted *= 3;
      out[t + 32] = 1;
      break;
    case 1:
      shifted -= in[t + 3];
      break;
    default:
      shifted = -shifted;
  }
  out[t] = shifted;
}

__device__ inline void advance(int *position, int step) {
  *position += step;
}

__global__ void throughPointers(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  advance(&n, t);
  out[t + 8] = n;
  int count = 0;
  int &alias = count;
  auto bump = [&](int by) { count += by; };
  alias += in[n];
  out[t + 16] = count;
  bump(in[t]);
  out[t] = count;
}

template <int WIDTH> __device__ float polynomial(const float *coefficients, float at) {
  float result = 0;
#pragma unroll
  for (int power = 0; power < WIDTH; power++) {
    float coefficient = coefficients[power];
    result = result * at + coefficient;
  }
  return result;
}

__global__ void unrolled(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  float total = polynomial<4>(x + t, 0.5f);
#pragma unroll 4
  for (int i = 0; i < n / 2; i++) {
    float term = x[i * 8 + t];
    total += term;
  }
  y[t] = total;
}
