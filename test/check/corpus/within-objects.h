// Indices that leave a member array or a row, but stay inside the allocation or the variable.
#include <array>

struct Particle {
  int id;
  float position[3];
  char tag[6];
  double stress[2][3];
  int age;
};

KERNEL pastMember(Particle *p, int n) {
  for (int i = 0; bug ? i <= n : i < n; i++) p->position[i] = 1; // error out-of-bounds at -O0: write of 4 bytes, at index 3 of 'p->position', which has 3 elements
}
BUG(past_member) {
  Buffer<Particle> one(1);
  pastMember<bug><<<1, 1>>>(one, 3);
}

KERNEL memberOfElement(const Particle *all, float *out, unsigned axis) {
  out[TID] = all[TID].position[axis] * all[TID].position[axis]; // error out-of-bounds at -O0: read of 4 bytes, at index 20 of 'all[TID].position'
}
BUG(member_of_element) {
  Buffer<Particle> all(9);
  Buffer<float> out(8);
  // This is just where the next particle has its own.
  memberOfElement<bug><<<1, 8>>>(all, out, bug ? sizeof(Particle) / sizeof(float) : 2);
}

KERNEL beforeMember(Particle &p, size_t length) {
  p.tag[length - 1] = 0; // error out-of-bounds at -O0: write of 1 byte, at index -1 of 'p.tag'
}
BUG(before_member) {
  Buffer<Particle> one(1);
  beforeMember<bug><<<1, 1>>>(*one.data, bug ? 0 : 6);
}

KERNEL globalRow(int (*matrix)[5], int row) {
  matrix[row][TID] += 1; // error out-of-bounds at -O0: at index 5 of 'matrix[row]', which has 5 elements
}
BUG(global_row) {
  Buffer<> matrix(15);
  globalRow<bug><<<1, bug ? 6 : 5>>>((int(*)[5])matrix.data, 1);
}

KERNEL sharedRow(int *out) {
  __shared__ int tile[5][4];
  unsigned t = TID;
  tile[t / 4][t % 4] = t;
  __syncthreads();
  if (t >= 4 && (bug || t % 4 > 0)) out[t] = tile[t / 4][(int)t % 4 - 1]; // error out-of-bounds at -O0: read of 4 bytes, at index -1 of 'tile[t / 4]'
}
BUG(shared_row) {
  Buffer<> out(20);
  sharedRow<bug><<<1, 20>>>(out);
}

KERNEL privateMember(double *out, int column) {
  Particle own = {};
  own.stress[0 + TID][column] = 2; // error out-of-bounds at -O0: write of 8 bytes, at index 3 of 'own.stress[0 + TID]'
  out[TID] = own.stress[1][0];
}
BUG(private_member) {
  Buffer<double> out(1);
  privateMember<bug><<<1, 1>>>(out, bug ? 3 : 2);
}

struct Histogram {
  int bins[4];
  int total;
};
__device__ Histogram histogram;
KERNEL atomicMember(int kinds) {
  atomicAdd(&histogram.bins[TID % kinds], 1); // error out-of-bounds at -O0: atomic access of 4 bytes, at index 4 of 'histogram.bins'
}
BUG(atomic_member) { atomicMember<bug><<<1, 16>>>(bug ? 5 : 4); }

template <class T, int capacity> struct Stack {
  int size;
  T items[capacity];
  int guard;
  __device__ void push(T item) {
    items[size++] = item; // error out-of-bounds at -O0: write of 2 bytes, at index 6 of 'items', which has 6 elements
  }
};
KERNEL throughThis(Stack<short, 6> *stacks, int count) {
  for (int i = 0; i < count; i++) stacks[TID].push(i);
}
BUG(through_this) {
  Buffer<Stack<short, 6>> stacks(2);
  throughThis<bug><<<1, 2>>>(stacks, bug ? 7 : 6);
}

struct Mesh {
  Histogram parts[2];
  std::array<int, 3> corners;
  float2 points[2];
  int end[2];
};
KERNEL standardArray(Mesh *mesh, int corner) {
  mesh->corners[corner] = 1; // error out-of-bounds at -O0: write of 4 bytes, at index 3 of an array of 3 elements
}
KERNEL boundReference(Mesh *mesh, int part) {
  Histogram &chosen = mesh->parts[part];
  chosen.total = 1; // error out-of-bounds at -O0 with -1: at index 2 of 'mesh->parts'
}
KERNEL assignedByOperator(Mesh *mesh, int point) {
  mesh->points[point] = make_float2(1, 2); // error out-of-bounds at -O0: at index 2 of 'mesh->points'
}
BUG(standard_array) {
  Buffer<Mesh> mesh(1);
  standardArray<bug><<<1, 1>>>(mesh, bug ? 3 : 2);
}
BUG(bound_reference) {
  Buffer<Mesh> mesh(1);
  boundReference<bug><<<1, 1>>>(mesh, bug ? 2 : 1);
}
BUG(assigned_by_operator) {
  Buffer<Mesh> mesh(1);
  assignedByOperator<bug><<<1, 1>>>(mesh, bug ? 2 : 1);
}

template <class T, int count> struct Inlined {
  T elements[count];
  __device__ __forceinline__ T &operator[](int index) { return elements[index]; }
};
struct Groups {
  Inlined<Histogram, 2> each;
  Histogram spare;
};
KERNEL throughInlined(Groups *groups, int group, int bin) {
  groups->each[group].bins[bin] = 1; // error out-of-bounds at -O0: at index 2 of 'elements'
  (groups + TID)->each[1].bins[bin * group] = 3; // error out-of-bounds at -O0: at index 4 of '(groups + TID)->each[1].bins'
}
BUG(through_inlined) {
  Buffer<Groups> groups(1);
  throughInlined<bug><<<1, 1>>>(groups, bug ? 2 : 1, 2);
}

KERNEL firstRowAsAll(Particle *p, int count) {
  for (int i = 0; i < count; i++) p->stress[0][i] = 0; // warning out-of-bounds at -O0: at index 3 of 'p->stress[0]'
}
BUG(first_row_as_all) {
  Buffer<Particle> one(1);
  firstRowAsAll<bug><<<1, 1>>>(one, bug ? 6 : 3);
}

__device__ int letterAt(const char *text, int index) {
  return text[index]; // error out-of-bounds at -O0: read of 1 byte, 0 bytes after the 8-byte local variable 'word'
}
KERNEL passedLocal(int *out, int index) {
  char word[8] = "letters";
  out[0] = letterAt(word, index);
}
BUG(passed_local) {
  Buffer<> out(1);
  passedLocal<bug><<<1, 1>>>(out, bug ? 8 : 7);
}

template <int count> struct Packet {
  int length;
  int data[count];
};
struct OpenPacket {
  int length;
  int data[];
};
union Overlay {
  int head[2];
  int all[8];
};
struct Rows {
  double *rows[2];
};
__global__ void indexIdioms(int *memory, Mesh *mesh, Particle *p, Rows *table, int two, size_t five) {
  Packet<0> *none = (Packet<0> *)memory;
  Packet<1> *one = (Packet<1> *)memory;
  OpenPacket *open = (OpenPacket *)memory;
  Overlay *overlay = (Overlay *)memory;
  none->data[five] = one->data[five] + open->data[five] + overlay->head[five];

  int *end = &mesh->parts[0].bins[2 * two], *last = &mesh->corners[two + 1];
  for (int *each = mesh->parts[0].bins; each != end; each++) *each = 1;
  mesh->parts[0].total = end[-1] + last[-two];
  Histogram &maybe = mesh->parts[two];
  if (two < 2) maybe.total = 1;

  double *flat = &p->stress[0][0];
  flat[five] = (&p->stress[0][0])[five] + ((double *)p->stress)[five] + *(p->stress[0] + five);
  *(short *)&p->tag[3 * two] = ((char *)p->position)[two + 12];
  p->stress[five - 4][five - 3] = p->stress[two - 1][two > 1 ? 0 : 7] + p->tag[five | 1];
  table->rows[two - 1] = flat;
  table->rows[two - 1][five] = p->position[two] + flat[five] * flat[five];
}
CORRECT(index_idioms) {
  Buffer<> memory(8);
  Buffer<Mesh> mesh(1);
  Buffer<Particle> one(1);
  Buffer<Rows> table(1);
  indexIdioms<<<1, 1>>>(memory, mesh, one, table, 2, 5);
}
