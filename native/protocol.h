// What the stand-in and wavebreak agree on. src/runtime/protocol.ts and src/gpu/host-interface.ts hold the other side.
#pragma once

#include <stdint.h>

#define SOCKET_VARIABLE "WAVEBREAK_SOCKET"
#define SERVER_VARIABLE "WAVEBREAK_PID"
#define REFUSED_EXIT_STATUS 125

#define ARENA_ADDRESS 0x200000000000ull
#define HOST_VISIBLE_START 0x30000000ull
#define HOST_VISIBLE_END 0xffff0000ull
#define DEVICE_WAKEUP (ARENA_ADDRESS + HOST_VISIBLE_START)
#define HOST_WAKEUP (ARENA_ADDRESS + HOST_VISIBLE_START + 64)
#define RECORDING (ARENA_ADDRESS + HOST_VISIBLE_START + 256)
#define STACK_LIMIT (ARENA_ADDRESS + HOST_VISIBLE_START + 320)
#define PROXY_MAILBOX (ARENA_ADDRESS + HOST_VISIBLE_START + 1984)

// The handles of the GPUs follow it.
#define CPU_AGENT 0x100

typedef enum {
  OP_ATTACH,
  OP_LISTEN,
  OP_SYSTEM_INFO,
  OP_LIST_AGENTS,
  OP_AGENT_INFO,
  OP_LIST_ISAS,
  OP_ISA_INFO,
  OP_LIST_POOLS,
  OP_LIST_REGIONS,
  OP_POOL_INFO,
  OP_POOL_ACCESS_INFO,
  OP_ALLOCATE,
  OP_ALLOCATE_SIGNALS,
  OP_FREE,
  OP_LOCK,
  OP_UNLOCK,
  OP_POINTER_INFO,
  OP_COPY,
  OP_FILL,
  OP_CREATE_QUEUE,
  OP_DESTROY_QUEUE,
  OP_CREATE_EXECUTABLE,
  OP_DESTROY_EXECUTABLE,
  OP_DEFINE_VARIABLE,
  OP_LOAD_CODE,
  OP_FREEZE_EXECUTABLE,
  OP_EXECUTABLE_INFO,
  OP_SYMBOL_TABLE,
  OP_SAW_MARK,
  OP_NOTE,
  OP_EXITING,
} operation_t;

// A name follows it.
typedef struct {
  uint32_t operation;
  uint32_t name_bytes;
  uint64_t args[9];
} request_t;

// The answer follows it.
typedef struct {
  uint32_t status;
  uint32_t bytes;
} reply_t;

// EVENT_ALLOW_TRACER has a pid in the place of the queue, or 0 for any, and is answered with one byte.
enum { EVENT_QUEUE_ERROR, EVENT_TERMINATE, EVENT_ALLOW_TRACER };

// What wavebreak sends, at any time, on a connection that has asked OP_LISTEN.
typedef struct {
  uint64_t kind;
  uint64_t queue;
  uint64_t status;
} event_t;

typedef enum {
  PROXY_LOAD,
  PROXY_STORE,
  PROXY_ADD,
  PROXY_SUB,
  PROXY_AND,
  PROXY_OR,
  PROXY_XOR,
  PROXY_SWAP,
  PROXY_COMPARE_SWAP,
} proxy_operation_t;

// `data` holds what is stored, or an update's operand and then what it compares with. It gets what was read.
typedef struct {
  uint64_t address;
  uint32_t bytes;
  _Alignas(16) uint64_t data[2];
} proxy_access_t;

typedef struct {
  uint32_t pid, is_asked, proxy_sleeps, worker_sleeps, operation, count, reached;
  _Alignas(64) proxy_access_t accesses[64];
} proxy_mailbox_t;
