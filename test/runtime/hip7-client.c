// Makes the calls of HSA that HIP 7 makes and older releases do not. The arguments are a code object that has the kernel
// `scale`, and optionally `refusals`. The installed headers are too old for these functions, so they are declared here.
#define _GNU_SOURCE
#include <assert.h>
#include <fcntl.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <hsa/hsa_ven_amd_loader.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define OK(call) assert((call) == HSA_STATUS_SUCCESS)
#define FAILS(name, call) assert((call) == HSA_STATUS_ERROR_##name)

enum { VIRTUAL_MEM_API_SUPPORTED = 0x205, MEMORY_AVAIL = 0xa015, PINNED = 1, NO_REGISTER = 1, WORDS = 64 };

typedef uint64_t handle_t;

typedef struct {
  hsa_access_permission_t permission;
  hsa_agent_t agent;
} access_t;

typedef struct {
  uint16_t version, flags;
  uint8_t engine;
  uint32_t bytes, priority;
  void *callback, *data;
  hsa_queue_t *queue;
  const uint32_t *cu_mask;
  uint32_t type, private_bytes, cu_mask_bits, reserved[9];
} queue_description_t;

hsa_status_t hsa_amd_queue_create(hsa_agent_t, queue_description_t *, uint32_t count);
hsa_status_t hsa_amd_queue_get_info(hsa_queue_t *, int attribute, void *value);
hsa_status_t hsa_amd_vmem_address_reserve(void *start, size_t, uint64_t address, uint64_t flags);
hsa_status_t hsa_amd_vmem_address_reserve_align(void *start, size_t, uint64_t address, uint64_t alignment, uint64_t flags);
hsa_status_t hsa_amd_vmem_address_free(void *, size_t);
hsa_status_t hsa_amd_vmem_handle_create(hsa_amd_memory_pool_t, size_t, int type, uint64_t flags, handle_t *);
hsa_status_t hsa_amd_vmem_handle_release(handle_t);
hsa_status_t hsa_amd_vmem_retain_alloc_handle(handle_t *, void *);
hsa_status_t hsa_amd_vmem_get_alloc_properties_from_handle(handle_t, hsa_amd_memory_pool_t *, int *type);
hsa_status_t hsa_amd_vmem_map(void *, size_t, size_t offset, handle_t, uint64_t flags);
hsa_status_t hsa_amd_vmem_unmap(void *, size_t);
hsa_status_t hsa_amd_vmem_set_access(void *, size_t, const access_t *, size_t count);
hsa_status_t hsa_amd_vmem_get_access(void *, hsa_access_permission_t *, hsa_agent_t);
hsa_status_t hsa_amd_vmem_export_shareable_handle(int *, handle_t, uint64_t flags);
hsa_status_t hsa_amd_vmem_import_shareable_handle(int, handle_t *);

static hsa_agent_t gpu;
static hsa_amd_memory_pool_t pool;
static size_t granule;
static hsa_queue_t *queue;
static uint64_t kernel;
static struct {
  int *values;
  int factor;
} *arguments;

static hsa_status_t find_gpu(hsa_agent_t agent, void *unused) {
  hsa_device_type_t type;
  OK(hsa_agent_get_info(gpu = agent, HSA_AGENT_INFO_DEVICE, &type));
  return type == HSA_DEVICE_TYPE_GPU ? HSA_STATUS_INFO_BREAK : HSA_STATUS_SUCCESS;
}

static hsa_status_t take_first(hsa_amd_memory_pool_t first, void *taken) {
  *(hsa_amd_memory_pool_t *)taken = first;
  return HSA_STATUS_INFO_BREAK;
}

static void load(const char *path) {
  hsa_code_object_reader_t reader;
  hsa_executable_t executable;
  hsa_executable_symbol_t symbol;
  OK(hsa_code_object_reader_create_from_file(open(path, O_RDONLY), &reader));
  OK(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR, NULL, &executable));
  OK(hsa_executable_load_agent_code_object(executable, gpu, reader, NULL, NULL));
  OK(hsa_executable_freeze(executable, NULL));
  OK(hsa_executable_get_symbol_by_name(executable, "scale.kd", &gpu, &symbol));
  OK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &kernel));

  // HIP reads each kernel's descriptor, whose third word is the size of the arguments.
  hsa_ven_amd_loader_1_00_pfn_t loader;
  const uint32_t *descriptor;
  uint32_t argument_bytes;
  OK(hsa_system_get_major_extension_table(HSA_EXTENSION_AMD_LOADER, 1, sizeof loader, &loader));
  OK(loader.hsa_ven_amd_loader_query_host_address((void *)kernel, (const void **)&descriptor));
  OK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE, &argument_bytes));
  assert(argument_bytes >= 12 && descriptor[2] == argument_bytes);
}

static void start(const char *path) {
  bool is_supported = false;
  OK(hsa_init());
  OK(hsa_system_get_info(VIRTUAL_MEM_API_SUPPORTED, &is_supported));
  assert(is_supported);
  hsa_iterate_agents(find_gpu, NULL);
  hsa_amd_agent_iterate_memory_pools(gpu, take_first, &pool);
  OK(hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE, &granule));
  load(path);
  // HIP 7 gets managed memory in this way.
  OK(hsa_amd_vmem_address_reserve_align(&arguments, 4096, 0, 4096, NO_REGISTER));

  queue_description_t wanted = {.version = 1, .bytes = 64 * sizeof(hsa_kernel_dispatch_packet_t)};
  hsa_agent_t owner;
  OK(hsa_amd_queue_create(gpu, &wanted, 1));
  queue = wanted.queue;
  OK(hsa_amd_queue_get_info(queue, 0, &owner));
  assert(queue->size == 64 && owner.handle == gpu.handle);
}

static void *next_packet(void) {
  return (hsa_barrier_and_packet_t *)queue->base_address + hsa_queue_add_write_index_relaxed(queue, 1) % queue->size;
}

static void submit(void *packet, hsa_packet_type_t type) {
  __atomic_store_n((uint16_t *)packet, type | 1 << HSA_PACKET_HEADER_BARRIER, __ATOMIC_RELEASE);
  hsa_signal_store_screlease(queue->doorbell_signal, hsa_queue_load_write_index_relaxed(queue) - 1);
}

static void await(hsa_signal_t signal) {
  hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX, HSA_WAIT_STATE_BLOCKED);
}

static void launch(int *values, int factor, hsa_signal_t done) {
  arguments->values = values;
  arguments->factor = factor;
  hsa_kernel_dispatch_packet_t *packet = next_packet();
  *packet = (hsa_kernel_dispatch_packet_t){HSA_PACKET_TYPE_INVALID, 1, WORDS, 1, 1, 0, WORDS, 1, 1, 0, 0, kernel, arguments};
  packet->completion_signal = done;
  submit(packet, HSA_PACKET_TYPE_KERNEL_DISPATCH);
}

static void scale(int *values, int factor) {
  hsa_signal_t done;
  OK(hsa_signal_create(1, 0, NULL, &done));
  launch(values, factor, done);
  await(done);
}

// The CPU's own load has to agree with a copy.
static int word_at(const int *address) {
  int word;
  OK(hsa_memory_copy(&word, address, sizeof word));
  assert(*address == word);
  return word;
}

static uint64_t available(void) {
  uint64_t bytes;
  OK(hsa_agent_get_info(gpu, MEMORY_AVAIL, &bytes));
  return bytes;
}

static void allow(void *start, size_t size, hsa_access_permission_t permission) {
  OK(hsa_amd_vmem_set_access(start, size, &(access_t){permission, gpu}, 1));
}

static int *map(char *start, handle_t handle) {
  OK(hsa_amd_vmem_map(start, granule, 0, handle, 0));
  allow(start, granule, HSA_ACCESS_PERMISSION_RW);
  return (int *)start;
}

// A debugger stops here, where `one` and `alias` show the same memory.
static void aliased(int *one, int *alias) {
  scale(alias, 5);
  OK(hsa_amd_memory_fill(alias + 1, 9, 1));
  assert(word_at(one) == 30 && word_at(one + 1) == 9);
}

static void virtual_memory(size_t reserved) {
  char *range;
  handle_t one, other, retained;
  uint64_t before = available();
  OK(hsa_amd_vmem_address_reserve(&range, reserved, 0, 0));
  assert(available() == before);
  OK(hsa_amd_vmem_handle_create(pool, granule, PINNED, 0, &one));
  OK(hsa_amd_vmem_handle_create(pool, granule, PINNED, 0, &other));
  assert(available() == before - 2 * granule);
  FAILS(OUT_OF_RESOURCES, hsa_amd_vmem_handle_create(pool, (before / granule + 1) * granule, PINNED, 0, &retained));

  int *first = map(range, one), *second = map(range + granule, other);
  FAILS(INVALID_ARGUMENT, hsa_amd_vmem_map(range, granule, 0, other, 0));
  FAILS(INVALID_ARGUMENT, hsa_amd_vmem_map(range + reserved, granule, 0, other, 0));
  FAILS(RESOURCE_FREE, hsa_amd_vmem_address_free(range, reserved));
  FAILS(INVALID_ALLOCATION, hsa_amd_memory_pool_free(first));
  OK(hsa_amd_memory_fill(first, 2, 2 * granule / sizeof(int)));
  scale(first, 3);
  scale(second - WORDS / 2, 7);
  assert(word_at(second - 1) == 14 && word_at(second) == 14 && word_at(second + WORDS / 2) == 2);

  hsa_access_permission_t permission;
  allow(range, 2 * granule, 0);
  OK(hsa_amd_vmem_get_access(second, &permission, gpu));
  assert(permission == 0);
  allow(range, 2 * granule, HSA_ACCESS_PERMISSION_RW);
  assert(word_at(second) == 14);

  OK(hsa_amd_vmem_unmap(first, granule));
  FAILS(INVALID_ALLOCATION, hsa_amd_vmem_unmap(first, granule));
  int *moved = map(range + reserved - granule, one);
  assert(word_at(moved) == 6);
  aliased(moved, map(range, one));

  // A mapping keeps its handle's memory.
  hsa_amd_memory_pool_t source;
  int type;
  OK(hsa_amd_vmem_handle_release(other));
  OK(hsa_amd_vmem_retain_alloc_handle(&retained, second + 1));
  OK(hsa_amd_vmem_get_alloc_properties_from_handle(retained, &source, &type));
  assert(retained == other && source.handle == pool.handle && type == PINNED && word_at(second) == 14);
  OK(hsa_amd_vmem_unmap(range, 2 * granule));
  assert(word_at(map(range, other)) == 14 && word_at(moved) == 30);
  OK(hsa_amd_vmem_unmap(range, granule));
  OK(hsa_amd_vmem_unmap(moved, granule));
  OK(hsa_amd_vmem_handle_release(one));
  OK(hsa_amd_vmem_handle_release(other));
  FAILS(INVALID_ALLOCATION, hsa_amd_vmem_handle_release(other));
  OK(hsa_amd_vmem_address_free(range, reserved));
  assert(available() == before);
}

typedef struct {
  hsa_amd_ipc_memory_t memory;
  hsa_amd_ipc_signal_t go, done;
} offer_t;

// Its kernel waits on the device for the parent's signal, and completes the other.
static void child(const char *path, int input) {
  offer_t offer;
  int *values;
  hsa_signal_t go, done;
  start(path);
  if (read(input, &offer, sizeof offer) != sizeof offer) _exit(1);
  OK(hsa_amd_ipc_memory_attach(&offer.memory, WORDS * sizeof(int), 1, &gpu, (void **)&values));
  OK(hsa_amd_ipc_signal_attach(&offer.go, &go));
  OK(hsa_amd_ipc_signal_attach(&offer.done, &done));
  hsa_barrier_and_packet_t *barrier = next_packet();
  *barrier = (hsa_barrier_and_packet_t){.header = HSA_PACKET_TYPE_INVALID, .dep_signal = {go}};
  submit(barrier, HSA_PACKET_TYPE_BARRIER_AND);
  launch(values, 11, done);
  await(done);
  OK(hsa_signal_destroy(go));
  OK(hsa_signal_destroy(done));
  OK(hsa_amd_ipc_memory_detach(values));
  _exit(0);
}

static offer_t share_with(int output) {
  offer_t offer;
  int *values, status;
  hsa_signal_t go, done;
  OK(hsa_amd_memory_pool_allocate(pool, WORDS * sizeof(int), 0, (void **)&values));
  OK(hsa_amd_memory_fill(values, 2, WORDS));
  OK(hsa_amd_signal_create(1, 0, NULL, HSA_AMD_SIGNAL_IPC, &go));
  OK(hsa_amd_signal_create(1, 0, NULL, HSA_AMD_SIGNAL_IPC, &done));
  OK(hsa_amd_ipc_memory_create(values, WORDS * sizeof(int), &offer.memory));
  OK(hsa_amd_ipc_signal_create(go, &offer.go));
  OK(hsa_amd_ipc_signal_create(done, &offer.done));
  assert(write(output, &offer, sizeof offer) == sizeof offer);
  launch(values, 3, go);
  await(done);
  assert(word_at(values + WORDS - 1) == 66);
  assert(wait(&status) > 0 && status == 0);
  OK(hsa_signal_destroy(done));
  OK(hsa_amd_memory_pool_free(values));
  // These addresses are the process's own again.
  OK(hsa_amd_memory_pool_allocate(pool, WORDS * sizeof(int), 0, (void **)&values));
  OK(hsa_amd_memory_fill(values, 4, 1));
  assert(word_at(values) == 4);
  OK(hsa_amd_memory_pool_free(values));
  return offer;
}

// A descriptor keeps the memory after its handle has gone.
static void descriptors(void) {
  char *range;
  handle_t handle;
  int descriptor;
  OK(hsa_amd_vmem_address_reserve(&range, granule, 0, 0));
  OK(hsa_amd_vmem_handle_create(pool, granule, PINNED, 0, &handle));
  OK(hsa_amd_memory_fill(map(range, handle), 8, 1));
  OK(hsa_amd_vmem_export_shareable_handle(&descriptor, handle, 0));
  OK(hsa_amd_vmem_unmap(range, granule));
  OK(hsa_amd_vmem_handle_release(handle));
  OK(hsa_amd_vmem_import_shareable_handle(descriptor, &handle));
  close(descriptor);
  assert(word_at(map(range, handle)) == 8);
}

static void refusals(offer_t freed) {
  void *start;
  handle_t handle;
  FAILS(INVALID_ARGUMENT, hsa_amd_ipc_memory_attach(&freed.memory, 4, 0, NULL, &start));
  freed.memory.handle[0]++;
  FAILS(INVALID_ARGUMENT, hsa_amd_ipc_memory_attach(&freed.memory, 4, 0, NULL, &start));
  FAILS(INVALID_ARGUMENT, hsa_amd_vmem_import_shareable_handle(dup2(memfd_create("other", 0), 30), &handle));
}

int main(int argc, char **argv) {
  int ends[2];
  assert(pipe(ends) == 0);
  if (fork() == 0) {
    close(ends[1]);
    child(argv[1], ends[0]);
  }
  start(argv[1]);
  virtual_memory(4 * granule);
  virtual_memory(1ull << 36);
  offer_t freed = share_with(ends[1]);
  descriptors();
  if (argc > 2) refusals(freed);
  OK(hsa_amd_vmem_address_free(arguments, 4096));
  puts("done");
}
