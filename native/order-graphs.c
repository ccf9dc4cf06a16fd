// Logs the nodes and edges of a graph, as HIP itself gives them. src/check/order/graphs.ts reads them.
#include <stdlib.h>

#include "hip-library.h"
#include "order.h"

typedef struct {
  uint32_t block[3];
  void *extra, *function;
  uint32_t grid[3];
  void *arguments;
  uint32_t shared_bytes;
} kernel_node_t;

typedef struct {
  uint64_t to;
  uint32_t element_bytes;
  uint64_t height, pitch;
  uint32_t value;
  uint64_t width;
} fill_node_t;

typedef struct {
  uint64_t array, x, y, z, pointer, pitch, width, height;
} copy_end_t;

typedef struct {
  copy_end_t from, to;
  uint64_t width, height, depth, kind;
} copy_node_t;

// Early releases number the types from 1.
static int first_type(void) {
  static int first = -1;
  void *graph, *node;
  int type = NODE_EMPTY;
  if (first >= 0 || HIP(hipGraphCreate, &graph, 0) != SUCCESS) return first;
  if (HIP(hipGraphAddEmptyNode, &node, graph, NULL, 0l) == SUCCESS) HIP(hipGraphNodeGetType, node, &type);
  HIP(hipGraphDestroy, graph);
  return first = type - NODE_EMPTY;
}

static void log_kernel(uint64_t owner, const kernel_node_t *kernel) {
  static const char *(*of_stub)(void *, void *), *(*of_handle)(void *);
  if (!of_stub) of_handle = hip_function("hipKernelNameRef"), of_stub = hip_function("hipKernelNameRefByPtr");
  void *function = kernel->function;
  const char *name = of_stub && function ? of_stub(function, NULL) ?: of_handle(function) : NULL;
  const uint32_t *grid = kernel->grid;
  LOG(LOG_NODE, name ?: "", owner, NODE_KERNEL, grid[0], grid[1], grid[2], WORD(kernel->arguments));
}

void log_changed_kernel(uint64_t executable, uint64_t node, uint64_t parameters) {
  LOG(LOG_KERNEL_CHANGED, "", executable, node);
  log_kernel(node, (kernel_node_t *)parameters);
  flush_log(PAUSE_NONE);
}

static uint64_t corner(const copy_end_t *end) {
  return end->pointer + end->x + (end->y + end->z * end->height) * end->pitch;
}

// A copy of one dimension has no such parameters, and gives zeros.
static void log_copy(uint64_t owner, uint64_t node) {
  copy_node_t copy = {0};
  HIP(hipGraphMemcpyNodeGetParams, node, &copy);
  const copy_end_t *to = &copy.to, *from = &copy.from;
  uint64_t width = to->array || from->array || !to->pointer ? 0 : copy.width;
  LOG(LOG_NODE, "", owner, NODE_COPY, corner(to), corner(from), width, copy.height, copy.depth,
      to->pitch, to->pitch * to->height, from->pitch, from->pitch * from->height);
}

// Such a node is logged as one of the others, with the address that it frees.
enum { FREES_MEMORY = 11 };

static void log_nodes(uint64_t graph, uint64_t parent);

// The nodes of a child graph are logged as parts of `owner`, which holds that graph.
static void log_node(uint64_t owner, uint64_t node) {
  int type = -1;
  uint64_t handle = 0;
  fill_node_t fill = {0};
  kernel_node_t kernel = {0};
  HIP(hipGraphNodeGetType, node, &type);
  switch (type -= first_type()) {
    case NODE_KERNEL:
      HIP(hipGraphKernelNodeGetParams, node, &kernel);
      return log_kernel(owner, &kernel);
    case NODE_COPY: return log_copy(owner, node);
    case NODE_FILL:
      HIP(hipGraphMemsetNodeGetParams, node, &fill);
      return LOG(LOG_NODE, "", owner, type, fill.to, 0, fill.width * fill.element_bytes, fill.height, 1, fill.pitch);
    case NODE_CHILD:
      if (HIP(hipGraphChildGraphNodeGetGraph, node, &handle) == SUCCESS) log_nodes(handle, owner);
      break;
    case NODE_WAIT: HIP(hipGraphEventWaitNodeGetEvent, node, &handle); break;
    case NODE_RECORD: HIP(hipGraphEventRecordNodeGetEvent, node, &handle); break;
    case FREES_MEMORY: HIP(hipGraphMemFreeNodeGetParams, node, &handle); break;
  }
  LOG(LOG_NODE, "", owner, (unsigned)type < NODE_OTHER ? type : NODE_OTHER, handle);
}

static void log_nodes(uint64_t graph, uint64_t parent) {
  size_t count = 0;
  HIP(hipGraphGetNodes, graph, NULL, &count);
  uint64_t *nodes = calloc(count + 1, sizeof *nodes);
  if (nodes && count > 0 && HIP(hipGraphGetNodes, graph, nodes, &count) == SUCCESS) {
    for (size_t i = 0; i < count; i++) log_node(parent ?: nodes[i], nodes[i]);
  }
  free(nodes);
}

static void log_edges(uint64_t graph) {
  size_t count = 0;
  HIP(hipGraphGetEdges, graph, NULL, NULL, &count);
  uint64_t *from = calloc(2 * count + 1, sizeof *from), *to = from + count;
  if (from && count > 0 && HIP(hipGraphGetEdges, graph, from, to, &count) == SUCCESS) {
    for (size_t i = 0; i < count; i++) LOG(LOG_EDGE, "", from[i], to[i]);
  }
  free(from);
}

void log_graph(uint64_t executable, uint64_t graph) {
  LOG(LOG_GRAPH, "", executable, graph);
  log_nodes(graph, 0);
  log_edges(graph);
  // wavebreak reads the kernels' arguments while the graph is sure to be there.
  flush_log(PAUSE_NONE);
}

// What a stream has captured last is all that its next node would depend on.
void log_captured_node(uint64_t stream, const char *function, uint64_t to, uint64_t from, uint64_t size) {
  uint64_t id, graph = 0, *last = NULL;
  size_t count = 0;
  int status;
  char text[CALLERS_BYTES];
  if (HIP(hipStreamGetCaptureInfo_v2, stream, &status, &id, &graph, &last, &count) != SUCCESS || count != 1) return;
  LOG(LOG_NODE_MADE, callers(function, text), graph, last[0], to, from, size);
}
