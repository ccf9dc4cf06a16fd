// Logs the host's own loads and stores to pinned and managed memory, while there is work that it has not waited for.
//
// The *watch* takes all access to those pages away. An instruction that faults is logged, and then runs from a copy
// that reaches the same memory through a second mapping. So the page stays shut for other threads, and no trap is
// needed. A fault costs microseconds, so a page is *opened* until the next call that enqueues, once the host has used
// it much. That depends only on the host's accesses, and never on time.
#include <asm/prctl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "order.h"
#include "x86-access.h"

enum { PAGE = 4096, WRITE_FAULT = 2, DOWNWARDS = 0x400 };

// An instruction may leave its page shut this often. Any further time takes one of the credit, which grows with each
// call.
enum { FREE_FAULTS = 2048, MOST_CREDIT = 1 << 14, CREDIT_FOR_CALL = 16, MOST_POLLS = 16 };

// Once an instruction has opened this many pages, it opens several at a time.
enum { SINGLE_PAGES = 8192, STRIDE_PAGES = 16 };

// A watch costs as many pages as it shuts, and some more for each block. The first that each call of the program's
// begins are free, and the others are made as often as the budget allows.
enum { BLOCK_COST = 64, FREE_WATCHES = 4, MOST_BUDGET = 1 << 20, BUDGET_FOR_CALL = 512 };

// A page that holds a lock stays open, since the kernel has to read that lock for a thread that waits.
typedef enum { SHUT, OPEN, HOLDS_LOCK } page_state_t;

typedef struct {
  uint64_t start, alias;
  size_t pages;
  uint8_t *states;
  bool has_open_page;
  // So many system calls are using it.
  unsigned loans;
} block_t;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
// These are in the order of their addresses.
static block_t *blocks;
static size_t count, cost, openings;
static bool is_on;
static unsigned credit = MOST_CREDIT;

// Returns the index of the first block that ends after an address.
static size_t index_after(uint64_t address) {
  size_t low = 0;
  for (size_t high = count; low < high;) {
    size_t middle = (low + high) / 2;
    if (blocks[middle].start + blocks[middle].pages * PAGE > address) high = middle;
    else low = middle + 1;
  }
  return low;
}

static block_t *block_at(uint64_t address) {
  size_t index = index_after(address);
  return index < count && blocks[index].start <= address ? &blocks[index] : NULL;
}

static bool protect(const block_t *block, size_t first, size_t pages, int access) {
  return mprotect((void *)(block->start + first * PAGE), pages * PAGE, access) == 0;
}

static void open_pages(block_t *block, size_t first, size_t pages) {
  // A process may have only so many mappings, and each open stretch is one.
  if (!protect(block, first, pages, PROT_READ | PROT_WRITE)) {
    protect(block, first = 0, pages = block->pages, PROT_READ | PROT_WRITE);
  }
  for (size_t page = first; page < first + pages; page++) block->states[page] = block->states[page] ?: OPEN;
  block->has_open_page = true;
  openings++;
  if (is_on) LOG(LOG_HOST_ACCESS, "", block->start + first * PAGE, pages * PAGE, HOST_ACCESS_UNSEEN);
}

static void open_range(block_t *block, uint64_t address, size_t size) {
  size_t offset = address - block->start, left = block->pages * PAGE - offset;
  size_t first = offset / PAGE, end = (offset + (size < left ? size : left) + PAGE - 1) / PAGE;
  if (memchr(block->states + first, SHUT, end - first)) open_pages(block, first, end - first);
}

static void shut(block_t *block) {
  if (block->loans > 0) return open_pages(block, 0, block->pages);
  if (!block->has_open_page) return;
  block->has_open_page = false;
  for (size_t first = 0, end; first < block->pages; first = end + 1) {
    const uint8_t *held = memchr(block->states + first, HOLDS_LOCK, block->pages - first);
    end = held ? (size_t)(held - block->states) : block->pages;
    memset(block->states + first, SHUT, end - first);
    protect(block, first, end - first, PROT_NONE);
    if (held) open_pages(block, end, 1);
  }
}

static void end_watch(void) {
  bool was_on = is_on;
  is_on = false;
  for (size_t i = 0; was_on && i < count; i++) open_pages(&blocks[i], 0, blocks[i].pages);
  pause_for_debugger(PAUSE_UNWATCHED);
}

static bool is_wanted(void) {
  order_state_t state = flush_log(PAUSE_NONE);
  return state.is_busy && state.watches_host;
}

static bool can_afford(const char *call) {
  static uint8_t watches[4096];
  static size_t budget = MOST_BUDGET;
  size_t hash = 0;
  // The offsets within pages are the same in every run.
  for (const char *at = call; *at; at++) hash = strcspn(at, " ") <= 3 ? hash * 31 + *at : hash;
  uint8_t *made = &watches[hash % sizeof watches];
  if (*made < FREE_WATCHES) return ++*made;
  budget = budget < MOST_BUDGET ? budget + BUDGET_FOR_CALL : budget;
  if (budget < cost) return false;
  budget -= cost;
  return true;
}

void begin_watch(const char *call, bool may_be_done) {
  if (count == 0) return;
  pthread_mutex_lock(&lock);
  credit = credit < MOST_CREDIT ? credit + CREDIT_FOR_CALL : credit;
  if ((!(may_be_done || is_debugged) || is_wanted()) && (is_on || can_afford(call))) {
    is_on = true;
    for (size_t i = 0; i < count; i++) shut(&blocks[i]);
  } else {
    end_watch();
  }
  pthread_mutex_unlock(&lock);
}

void review_watch(bool is_idle) {
  pthread_mutex_lock(&lock);
  if (is_on ? is_idle || !is_wanted() : is_debugged && count > 0) end_watch();
  pthread_mutex_unlock(&lock);
}

// This copy of an instruction adds the base of GS to its address, and then jumps back.
typedef struct {
  const uint8_t *code;
  uint64_t faults, pages_opened;
  uint8_t bytes[40];
} copy_t;

// Returns NULL if the instruction has to run where it is.
static copy_t *copy_of(const uint8_t *code, uint32_t length) {
  enum { COPIES = 1 << 14, PREFIX_GS = 0x65 };
  static copy_t *copies;
  const int access = PROT_READ | PROT_WRITE | PROT_EXEC;
  if (!copies) copies = mmap(NULL, COPIES * sizeof *copies, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copies == MAP_FAILED || length == 0 || length >= 15) return NULL;
  // Another thread may be running a copy, so its bytes never change.
  for (size_t tries = 0; tries < 64; tries++) {
    copy_t *copy = &copies[(WORD(code) * 31 + tries) % COPIES];
    if (copy->code == code && memcmp(copy->bytes + 1, code, length) == 0) return copy;
    if (copy->code) continue;
    const uint8_t jump[] = {0xff, 0x25, 0, 0, 0, 0}, *next = code + length;
    copy->code = code;
    copy->bytes[0] = PREFIX_GS;
    memcpy(mempcpy(mempcpy(copy->bytes + 1, code, length), jump, sizeof jump), &next, sizeof next);
    return copy;
  }
  return NULL;
}

static uint64_t flags_of_thread(void) { return is_in_handler && !is_in_callback ? HOST_ACCESS_BY_GRAPH : 0; }

static void log_fault(greg_t *registers, uint64_t address, uint64_t size, uint64_t flags) {
  char text[CALLERS_BYTES];
  // The callers are return addresses, each of which stands for the byte before it.
  registers[REG_RIP]++;
  callers("", text);
  registers[REG_RIP]--;
  LOG(LOG_HOST_ACCESS, text, address, size, flags | flags_of_thread());
  pause_for_debugger(PAUSE_ACCESSED);
  // A debugger that has stopped here wants no more faults, and expects the instruction to run where it is.
  if (is_debugged) review_watch(false);
}

// A repeated move is logged whole, and then runs where it is.
static void open_for_move(greg_t *registers, uint64_t address, uint64_t size, uint64_t flags) {
  block_t *block = block_at(address);
  if (!block) return;
  log_fault(registers, address, size, flags);
  open_range(block, address, size);
}

static void serve_fault(block_t *block, uint64_t address, greg_t *registers) {
  static __thread uint64_t last_address, polls;
  const uint8_t *code = (void *)registers[REG_RIP];
  size_t page = (address - block->start) / PAGE;
  x86_access_t access = decode_access(code);
  if (access.is_repeated && !(registers[REG_EFL] & DOWNWARDS)) {
    open_for_move(registers, registers[REG_RDI], registers[REG_RCX] * access.bytes, HOST_ACCESS_WRITES);
    if (access.is_copy) open_for_move(registers, registers[REG_RSI], registers[REG_RCX] * access.bytes, 0);
    return open_range(block, address, 1);
  }
  // A vector may have begun in the page before.
  bool may_straddle = access.bytes > sizeof(long) && address % PAGE == 0 && page > 0 && block->states[page - 1] != SHUT;
  uint64_t flags = registers[REG_ERR] & WRITE_FAULT ? HOST_ACCESS_WRITES : 0;
  if (access.is_atomic) flags |= HOST_ACCESS_ATOMIC;
  log_fault(registers, address, may_straddle ? 1 : access.bytes, flags);
  polls = address == last_address ? polls + 1 : 0;
  last_address = address;
  // Text may be on its way to a system call that the C library makes by itself.
  bool may_stay_shut = is_on && polls < MOST_POLLS && !access.is_atomic && !access.scans_text;
  copy_t *copy = may_stay_shut ? copy_of(code, access.length) : NULL;
  bool is_paid_for = copy && (copy->faults < FREE_FAULTS || credit > 0);
  if (is_paid_for && syscall(SYS_arch_prctl, ARCH_SET_GS, block->alias - block->start) == 0) {
    credit -= copy->faults++ >= FREE_FAULTS;
    registers[REG_RIP] = WORD(copy->bytes);
    return;
  }
  size_t pages = copy && copy->pages_opened++ >= SINGLE_PAGES ? STRIDE_PAGES : 1;
  open_range(block, block->start + page * PAGE, pages * PAGE);
  if (access.is_atomic) block->states[page] = HOLDS_LOCK;
}

static bool claim_fault(uint64_t address, void *context) {
  static __thread uint64_t retried;
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  if (!is_in_arena(address)) return false;
  pthread_mutex_lock(&lock);
  block_t *block = block_at(address);
  bool is_shut = block && block->states[(address - block->start) / PAGE] == SHUT;
  if (is_shut) serve_fault(block, address, registers);
  // Another thread may just have opened the page. If the fault comes again, the program has protected it itself.
  uint64_t attempt = address ^ openings << 48;
  bool is_claimed = is_shut || (block && retried != attempt);
  retried = is_shut ? 0 : attempt;
  pthread_mutex_unlock(&lock);
  return is_claimed;
}

void watch_block(uint64_t start, size_t size) {
  size_t pages = (size + PAGE - 1) / PAGE;
  unwatch_block(start);
  if (!is_in_arena(start) || start % PAGE != 0 || pages == 0 || !flush_log(PAUSE_MAY_WATCH).watches_host) return;
  // With no size to move, this maps the same pages again.
  void *alias = mremap((void *)start, 0, pages * PAGE, MREMAP_MAYMOVE);
  if (alias == MAP_FAILED) return;
  uint8_t *states = malloc(pages);
  pthread_mutex_lock(&lock);
  block_t *more = states ? realloc(blocks, (count + 1) * sizeof *blocks) : NULL;
  if (more) {
    blocks = more;
    size_t index = index_after(start);
    memmove(blocks + index + 1, blocks + index, (count++ - index) * sizeof *blocks);
    blocks[index] = (block_t){start, WORD(alias), pages, memset(states, OPEN, pages), true};
    cost += pages + BLOCK_COST;
    handle_faults(claim_fault);
  }
  pthread_mutex_unlock(&lock);
}

static void forget(block_t *block) {
  protect(block, 0, block->pages, PROT_READ | PROT_WRITE);
  munmap((void *)block->alias, block->pages * PAGE);
  free(block->states);
  cost -= block->pages + BLOCK_COST;
  memmove(block, block + 1, (blocks + --count - block) * sizeof *block);
}

void unwatch_block(uint64_t start) {
  if (count == 0) return;
  pthread_mutex_lock(&lock);
  block_t *block = block_at(start);
  if (block && block->start == start) forget(block);
  pthread_mutex_unlock(&lock);
}

// A system call fails where an instruction would fault, so its memory is open until the loan ends. Returns false if the
// memory is not watched.
HSA_API bool hsa_wavebreak_lend(uint64_t address, size_t size) {
  if (!is_in_arena(address) || count == 0) return false;
  pthread_mutex_lock(&lock);
  block_t *block = block_at(address);
  if (block) {
    block->loans++;
    open_range(block, address, size);
  }
  pthread_mutex_unlock(&lock);
  return block != NULL;
}

// The system call has read or written `size` bytes.
HSA_API void hsa_wavebreak_end_loan(uint64_t address, size_t size, bool has_written) {
  char text[CALLERS_BYTES];
  pthread_mutex_lock(&lock);
  block_t *block = block_at(address);
  if (block && block->loans > 0) block->loans--;
  if (is_on && size > 0) {
    LOG(LOG_HOST_ACCESS, callers("", text), address, size, (has_written ? HOST_ACCESS_WRITES : 0) | flags_of_thread());
    pause_for_debugger(PAUSE_ACCESSED);
  }
  pthread_mutex_unlock(&lock);
}

// A program that finds a stale value often aborts, and the kernel that it has raced with may not have run yet.
HSA_API void hsa_wavebreak_will_abort(void) {
  if (!has_queue_error) flush_log(PAUSE_ENDING);
}
