// The process's tie to wavebreak: one socket for requests, one for events, and the arena.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "internal.h"

static pthread_mutex_t request_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_mutex_t init_lock = PTHREAD_MUTEX_INITIALIZER;
static int request_socket = -1;
static int event_socket = -1;
static bool attached;
bool has_arena;
static unsigned users;
static unsigned gpus;
uint64_t memory_epoch = 1;
bool has_hip_5;

bool is_initialized(void) { return has_arena && __atomic_load_n(&users, ORDER) > 0; }

bool is_agent(handle_t agent) { return agent - CPU_AGENT <= gpus; }

static pid_t server_pid(void) {
  const char *text = getenv(VARIABLE_SERVER);
  return text ? atoi(text) : 0;
}

// Covers the time before hsa_init, and a command that never calls it.
__attribute__((constructor)) static void end_with_server(void) {
  if (getppid() == server_pid()) prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static void flush_stdout(void) {
  if (ftrylockfile(stdout) != 0) return;
  fflush(stdout);
  funlockfile(stdout);
}

_Noreturn static void die(void) {
  for (;;) kill(getpid(), SIGKILL);
}

_Noreturn static void give_up(const char *action) {
  fprintf(stderr, "wavebreak: cannot %s: %s\n", action, strerror(errno));
  _exit(REFUSED_EXIT_STATUS);
}

// If wavebreak has gone, so has the device, and the process cannot go on.
static void transfer(int socket, void *buffer, size_t size, bool sending) {
  for (char *at = buffer; size > 0;) {
    ssize_t count = sending ? send(socket, at, size, MSG_NOSIGNAL) : recv(socket, at, size, 0);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) die();
    at += count;
    size -= count;
  }
}

static int try_to_connect(void) {
  const char *path = getenv(VARIABLE_SOCKET);
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "%s", path ? path : "");
  errno = ENOENT;
  int fd = path ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
  if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) == 0) return fd;
  close(fd);
  return -1;
}

static int connect_to_server(void) {
  int fd = try_to_connect();
  if (fd < 0) give_up("reach the virtual GPU through $" VARIABLE_SOCKET);
  return fd;
}

static reply_t send_request(int socket, request_t *request, const char *name) {
  request->name_bytes = strlen(name);
  transfer(socket, request, sizeof *request, true);
  transfer(socket, (void *)name, request->name_bytes, true);
  reply_t reply;
  transfer(socket, &reply, sizeof reply, false);
  return reply;
}

void ask_apart(request_t *request, const char *name, void *answer) {
  int socket = try_to_connect();
  if (socket < 0) return;
  transfer(socket, answer, send_request(socket, request, name).bytes, false);
  close(socket);
}

int open_servers_file(int fd) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/fd/%d", server_pid(), fd);
  return open(path, O_RDWR | O_CLOEXEC);
}

static bool map_part(remap_t part, int placement) {
  void *at = IN_ARENA(part.start);
  size_t size = part.end - part.start;
  int fd = open_servers_file(part.fd);
  if (fd < 0) give_up("open the device's memory");
  bool is_mapped = mmap(at, size, PROT_READ | PROT_WRITE, MAP_SHARED | placement, fd, part.offset) == at;
  close(fd);
  if (!is_mapped) return false;
  madvise(at, size, MADV_DONTFORK);
  // A core dump would touch, and so allocate, all of it.
  madvise(at, size, MADV_DONTDUMP);
  return true;
}

// Maps and unmaps the files that wavebreak has just laid over the arena, or taken off it.
static void follow_overlays(operation_t last) {
  static bool has_had_any;
  bool may_add = last == OP_SET_ACCESS || last == OP_EXPORT_HANDLE || last == OP_EXPORT_MEMORY || last == OP_ATTACH_MEMORY ||
                 last == OP_EXPORT_SIGNAL || last == OP_ATTACH_SIGNAL;
  bool may_remove = last == OP_FREE || last == OP_UNRESERVE || last == OP_UNMAP || last == OP_DETACH_MEMORY ||
                    last == OP_DESTROY_IPC_SIGNAL || last == OP_UNMAP_MANAGED;
  if (!may_add && !(may_remove && has_had_any)) return;
  remap_t *parts = NULL;
  size_t bytes = 0;
  ask_for_block(REQUEST(OP_TAKE_REMAPS, 0), (void **)&parts, &bytes);
  for (size_t i = 0; i < bytes / sizeof *parts; i++) {
    if (!map_part(parts[i], MAP_FIXED)) give_up("map shared memory");
    has_had_any = true;
  }
  free(parts);
}

// With `list`, the answer goes into a new block, whose size is put in `bytes`.
static status_t exchange(request_t *request, const char *name, void *answer, void **list, size_t *bytes) {
  if (request_socket < 0) return HSA_NOT_INITIALIZED;
  int cancellation;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  pthread_mutex_lock(&request_lock);
  reply_t reply = send_request(request_socket, request, name);
  if (list) {
    *bytes = reply.bytes;
    *list = answer = malloc(reply.bytes + 1);
  }
  char unwanted;
  if (answer) transfer(request_socket, answer, reply.bytes, false);
  else for (uint32_t i = 0; i < reply.bytes; i++) transfer(request_socket, &unwanted, 1, false);
  bool is_harmless = request->operation == OP_POINTER_INFO || request->operation == OP_COPY || request->operation == OP_FLUSH_LOG;
  if (!is_harmless) __atomic_add_fetch(&memory_epoch, 1, ORDER);
  // No other thread may be given these addresses before they show the right memory.
  follow_overlays(request->operation);
  pthread_mutex_unlock(&request_lock);
  pthread_setcancelstate(cancellation, NULL);
  return reply.bytes > 0 && !answer ? HSA_INVALID_ARGUMENT : reply.status;
}

void hold_requests(bool holds) { (holds ? pthread_mutex_lock : pthread_mutex_unlock)(&request_lock); }

status_t ask(request_t *request, void *answer) { return exchange(request, "", answer, NULL, NULL); }

status_t ask_by_name(request_t *request, const char *name, void *answer) {
  return name ? exchange(request, name, answer, NULL, NULL) : HSA_INVALID_ARGUMENT;
}

status_t ask_for_block(request_t *request, void **block, size_t *bytes) { return exchange(request, "", NULL, block, bytes); }

status_t ask_by_name_for_block(request_t *request, const char *name, void **block, size_t *bytes) {
  return exchange(request, name, NULL, block, bytes);
}

status_t ask_each(request_t *request, status_t (*visit)(handle_t, void *), void *data) {
  REQUIRE_INIT();
  REQUIRE(visit, HSA_INVALID_ARGUMENT);
  void *list = NULL;
  size_t bytes = 0;
  status_t status = ask_for_block(request, &list, &bytes);
  for (size_t i = 0; list && status == HSA_SUCCESS && i < bytes / sizeof(handle_t); i++) {
    status = visit(((handle_t *)list)[i], data);
  }
  free(list);
  return status;
}

static void *serve_events(void *unused) {
  for (;;) {
    event_t event;
    transfer(event_socket, &event, sizeof event, false);
    if (event.kind == EVENT_ALLOW_TRACER) {
      prctl(PR_SET_PTRACER, event.queue ? event.queue : PR_SET_PTRACER_ANY);
      redirect_hip_calls();
      transfer(event_socket, &event, 1, true);
      continue;
    }
    // Any other event ends the process with no exit handlers, and what it has printed should not be lost.
    flush_stdout();
    if (event.kind == EVENT_TERMINATE) die();
    report_queue_error((queue_t *)(uintptr_t)event.queue, event.status);
  }
  return unused;
}

static void map_arena(uint64_t fd) {
  if (!map_part((remap_t){HOST_VISIBLE_START, HOST_VISIBLE_END, fd, HOST_VISIBLE_START}, MAP_FIXED_NOREPLACE)) {
    give_up("map the device's memory");
  }
  // Under a limit on address space this fails, as it does in wavebreak, which then allocates nothing there.
  map_part((remap_t){FAR_VISIBLE_START, FAR_VISIBLE_END, fd, FAR_VISIBLE_START}, MAP_FIXED_NOREPLACE);
  has_arena = true;
}

// As on hardware, a forked child cannot use the device. It must not keep its parent's sockets open either.
static void leave_to_parent(void) {
  close(request_socket);
  close(event_socket);
  request_socket = event_socket = -1;
  has_arena = false;
}

static void attach(void) {
  // wavebreak reads and writes this process's memory, for copies.
  prctl(PR_SET_PTRACER, server_pid());
  request_socket = connect_to_server();
  attach_answer_t answer;
  const char *xnack = getenv("HSA_XNACK");
  // wavebreak has said why.
  if (ask(REQUEST(OP_ATTACH, getpid(), xnack && !strcmp(xnack, "1")), &answer) != HSA_SUCCESS) _exit(REFUSED_EXIT_STATUS);
  map_arena(answer.arena_fd);
  if (answer.shares_heap && !start_proxy()) give_up("start the process that shares the heap with the device");
  assume_stack_limit();
  redirect_if_debugged();
  if (hears_results) redirect_hip_calls();
  if (answer.may_lack_code) watch_for_missing_code();
  has_hip_5 = answer.has_hip_5;
  traces_host = answer.traces_host;
  gpus = answer.gpus;
  event_socket = connect_to_server();
  transfer(event_socket, REQUEST(OP_LISTEN, answer.client), sizeof(request_t), true);
  if (!start_thread(TASK_EVENTS, serve_events, NULL)) give_up("start a thread");
  pthread_atfork(NULL, NULL, leave_to_parent);
  attached = true;
}

HSA_API status_t hsa_init(void) {
  pthread_mutex_lock(&init_lock);
  if (!attached) attach();
  users++;
  pthread_mutex_unlock(&init_lock);
  return request_socket < 0 ? HSA_OUT_OF_RESOURCES : HSA_SUCCESS;
}

// The device stays until the process ends, since the runtime's threads may still be waiting on signals.
HSA_API status_t hsa_shut_down(void) {
  pthread_mutex_lock(&init_lock);
  status_t status = users > 0 ? HSA_SUCCESS : HSA_NOT_INITIALIZED;
  if (users > 0) users--;
  pthread_mutex_unlock(&init_lock);
  return status;
}
