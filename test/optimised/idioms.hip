// Kernels in the styles that libraries and ports use. They run as those of kernels.hip do.
#define KERNEL_ARGUMENTS const int *in, const float *x, int *out, float *y, int n
#define CLAMP(v, low, high) v = v < (low) ? (low) : v > (high) ? (high) : v

__global__ void onlineSoftmax(KERNEL_ARGUMENTS) {
  const int row = threadIdx.x;
  float runningMax = -1000.0f;
  float denominator = 0.0f;
  for (int column = 0; column < n; column += 2) {
    const float score = x[row * 16 + column];
    const float previousMax = runningMax;
    if (score > runningMax)
      runningMax = score;
    denominator *= 1.0f / (1.0f + runningMax - previousMax);
    denominator += 1.0f / (1.0f + runningMax - score);
  }
  y[row] = denominator;
  y[row + 8] = runningMax;
}

__global__ void welford(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  float mean = 0, squares = 0;
  int count = 0;
  for (unsigned long i = t; i < n * 2; i += 8) {
    float sample = x[i];
    count++;
    float delta = sample - mean;
    mean += delta / count;
    squares += delta * delta;
  }
  y[t] = mean;
  y[t + 8] = squares;
  out[t] = count;
}

__global__ void inclusiveScan(KERNEL_ARGUMENTS) {
  __shared__ int buffer[16];
  int t = threadIdx.x;
  int from = 0;
  int to = 1;
  buffer[t] = in[t];
  __syncthreads();
  for (int offset = 1; offset < n / 2; offset *= 2) {
    int value = buffer[from * 8 + t];
    if (t >= offset)
      value += buffer[from * 8 + t - offset];
    buffer[to * 8 + t] = value;
    __syncthreads();
    from = 1 - from;
    to = 1 - to;
  }
  out[t] = buffer[from * 8 + t];
}

__device__ inline unsigned gcd(unsigned a, unsigned b) {
  while (b != 0) {
    unsigned rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

__global__ void lowestTerms(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  unsigned top = in[t] * 6 + 12;
  unsigned bottom = in[t + 8] * 4 + 8;
  unsigned common = gcd(top, bottom);
  top /= common;
  out[t] = top;
  bottom /= common;
  out[t + 8] = bottom;
}

__global__ void mandelbrot(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  float real = t * 0.25f;
  float imaginary = 0.5f;
  float u = 0;
  float v = 0;
  int iteration;
  for (iteration = 0; iteration < n / 4; ++iteration) {
    float next = u * u - v * v + real;
    v = 2 * u * v + imaginary;
    u = next;
    if (u * u + v * v > 4)
      break;
  }
  out[t] = iteration;
}

struct Generator {
  unsigned state;
  __device__ unsigned next() {
    state = state * 1664525u + 1013904223u;
    return state >> 24;
  }
};

__global__ void monteCarlo(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  Generator random = {(unsigned)in[t]};
  int hits = 0;
  for (int trial = 0; trial != n / 2; trial++) {
    unsigned a = random.next();
    unsigned b = random.next();
    bool isInside = a * a + b * b < 65536;
    if (isInside)
      hits++;
  }
  out[t] = hits;
  out[t + 8] = random.state;
}

__global__ void convolution(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  int radius = n / 12;
  float sum = 0;
  for (int dy = -radius; dy <= radius; dy++) {
    for (int dx = -radius; dx <= radius; dx++) {
      int column = t + dx;
      CLAMP(column, 0, 7);
      int index = (dy + 4) * 8 + column;
      sum += x[index] * x[128 + (dy + radius) * 3 + dx + radius];
    }
  }
  y[t] = sum;
}

__global__ void dequantise(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  const float *activations = x + t * 8;
  float dot = 0;
  for (int block = 0; block < n / 8; block++) {
    unsigned packed = in[t + block * 8] * 0x01234567u;
    float scale = x[200 + block];
    for (int k = 0; k < n / 4; ++k) {
      int nibble = packed & 15;
      packed >>= 4;
      dot += scale * nibble * activations[k];
    }
    activations += 64;
  }
  y[t] = dot;
}

__global__ void insertionSort(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  out += t * 8;
  in += t * 4;
  for (int i = 0; i < n / 4; i++) {
    int key = in[i];
    int j = i - 1;
    while (j >= 0 && out[j] > key) {
      out[j + 1] = out[j];
      j--;
    }
    out[j + 1] = key;
  }
}

__global__ void argMax(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  int best = -1;
  int bestIndex = -1;
  for (int i = t; i < 2 * n; i += 8) {
    int candidate = in[i];
    if (candidate > best) {
      best = candidate;
      bestIndex = i;
    }
  }
  out[t] = best;
  out[t + 8] = bestIndex;
}

__global__ void unflatten(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  long rest = in[t] * 37 + t;
  long offset = 0;
  for (int axis = n / 6; axis >= 0; --axis) {
    int extent = in[axis + 20] % 5 + 2;
    long coordinate = rest % extent;
    rest /= extent;
    offset += coordinate * in[axis + 30];
  }
  out[t] = offset;
  out[t + 8] = offset >> 32;
}

__global__ void registerTile(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  float sums[2][2] = {};
  for (int k = 0; k < n / 4; k++) {
    float left[2] = {x[t + k], x[t + k + 32]};
    float right[2] = {x[64 + k], x[96 + k]};
    for (int i = 0; i < 2; i++)
      for (int j = 0; j < 2; j++)
        sums[i][j] += left[i] * right[j];
  }
  y[t] = sums[0][0] + sums[1][1];
  y[t + 8] = sums[0][1] + sums[1][0];
}

__global__ void powerModulo(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  unsigned base = in[t] + 2;
  unsigned exponent = in[t + 8] + 1;
  unsigned result = 1;
  for (; exponent; exponent >>= 1) {
    if (exponent & 1)
      result = result * base % 1009;
    base = base * base % 1009;
  }
  out[t] = result;
}

__global__ void straightLine(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  int index = t * 3;
  int value = in[index];
  index += 1;
  value += in[index];
  out[t + 8] = value;
  index += 1;
  value *= in[index];
  out[t + 16] = value;
  value = 7;
  out[t + 24] = value;
  index = value + n;
  value = in[index + t];
#if 0
  value = 0;
#endif
  out[t] = value - index;
}

__global__ void hashProbe(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  int key = in[t + 64] % 4;
  unsigned slot = key * 2654435761u >> 27;
  int probes = 0;
  while (true) {
    int found = in[slot] % 4;
    probes += 1;
    if (found == key || probes > n)
      break;
    slot = (slot + 1) & 31;
  }
  out[t] = slot;
  out[t + 8] = probes;
}

template <typename F> __device__ inline float integrate(F function, float from, float step, int steps) {
  float area = 0;
  while (steps--) {
    area += function(from) * step;
    from += step;
  }
  return area;
}

__global__ void withFunctor(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  float slope = x[t];
  auto line = [=](float at) { return slope * at + 1; };
  float whole = integrate(line, 0, 0.5f, t % 3 + 1);
  whole += integrate(line, x[t + 8], 0.25f, n / 6);
  y[t] = whole;
}

__global__ void withGoto(KERNEL_ARGUMENTS) {
  int t = threadIdx.x;
  int status = 0;
  int i = t;
  for (; i < n; i += 3) {
    status = in[i] % 5;
    if (status == 4)
      goto done;
    out[t + 8] += status;
  }
  status = -1;
done:
  out[t] = status * 100 + i;
}
