// Decodes as much of an x86-64 instruction as is needed to tell what it has accessed, and to run it elsewhere.
#include "x86-access.h"

#include <string.h>

enum { MAP_0F = 1, MAP_0F38, MAP_0F3A };

typedef struct {
  // `selector` is the prefix 66, F2 or F3 that chooses among the vector instructions of one opcode, or 0.
  uint8_t map, opcode, selector, reg;
  uint32_t word_bytes, vector_bytes;
  bool is_wide, is_masked, is_locked, is_repeated;
} opcode_t;

// Returns the place after the opcode, or NULL if the instruction has a segment or short addresses.
static const uint8_t *read_opcode(const uint8_t *at, opcode_t *op) {
  static const uint8_t SELECTORS[] = {0, 0x66, 0xf3, 0xf2};
  *op = (opcode_t){.word_bytes = 4, .vector_bytes = 16};
  for (;; at++) {
    if (*at == 0x66) op->word_bytes = 2, op->selector = op->selector ?: *at;
    else if (*at == 0xf2 || *at == 0xf3) op->selector = *at, op->is_repeated = true;
    else if (*at == 0xf0) op->is_locked = true;
    else if (*at == 0x64 || *at == 0x65 || *at == 0x67 || (*at & 0xe7) == 0x26) return NULL;
    else break;
  }
  if ((*at & 0xf0) == 0x40) op->is_wide = *at++ & 8;
  if (*at == 0xc5) {
    op->map = MAP_0F, op->selector = SELECTORS[at[1] & 3], op->vector_bytes <<= at[1] >> 2 & 1;
    at += 2;
  } else if (*at == 0xc4) {
    op->map = at[1] & 31, op->selector = SELECTORS[at[2] & 3], op->is_wide = at[2] >> 7;
    op->vector_bytes <<= at[2] >> 2 & 1;
    at += 3;
  } else if (*at == 0x62) {
    op->map = at[1] & 7, op->selector = SELECTORS[at[2] & 3], op->is_wide = at[2] >> 7;
    op->vector_bytes <<= at[3] >> 5 & 3;
    // A broadcast also reads less than a vector.
    op->is_masked = at[3] & 0x17;
    at += 4;
  } else if (*at == 0x0f) {
    op->map = *++at == 0x38 ? MAP_0F38 : *at == 0x3a ? MAP_0F3A : MAP_0F;
    at += op->map != MAP_0F;
  }
  if (op->is_wide) op->word_bytes = 8;
  op->opcode = *at;
  return at + 1;
}

// Returns the size of the immediate, or -1 unless the instruction accesses only its operand and then goes on to the
// next.
static int immediate_bytes(const opcode_t *op) {
  uint8_t code = op->opcode;
  int word = op->word_bytes == 2 ? 2 : 4;
  static const uint8_t WITH_BYTE[] = {0x70, 0x71, 0x72, 0x73, 0xa4, 0xac, 0xba, 0xc2, 0xc4, 0xc5, 0xc6};
  if (op->map == MAP_0F) return memchr(WITH_BYTE, code, sizeof WITH_BYTE) != NULL;
  // These are the gathers, the scatters, and the moves of tiles and of whole cache lines.
  bool is_special = (code & 0xfc) == 0x90 || (code & 0xfc) == 0xa0 || code == 0x4b || code == 0xf8;
  if (op->map == MAP_0F38) return is_special ? -1 : 0;
  if (op->map != 0) return op->map == MAP_0F3A ? 1 : -1;
  switch (code) {
    case 0x00 ... 0x3f: return code & 4 ? -1 : 0;
    case 0x63: case 0x84 ... 0x8b: case 0xd0 ... 0xd3: case 0xd8 ... 0xdf: case 0xfe: return 0;
    case 0x6b: case 0x80: case 0x83: case 0xc0: case 0xc1: case 0xc6: return 1;
    case 0x69: case 0x81: case 0xc7: return word;
    case 0xf6: return op->reg < 2;
    case 0xf7: return op->reg < 2 ? word : 0;
    case 0xff: return op->reg < 2 ? 0 : -1;
    default: return -1;
  }
}

static uint32_t bytes_in_0f(const opcode_t *op) {
  uint32_t scalar = op->selector == 0xf3 ? 4 : op->selector == 0xf2 ? 8 : 0, integer = op->is_wide ? 8 : 4;
  switch (op->opcode) {
    case 0x10: case 0x11: case 0x28: case 0x29: case 0x2b: case 0x51: case 0x54 ... 0x59: case 0x5c ... 0x5f: case 0xc2:
      return scalar ?: op->vector_bytes;
    case 0x6f: case 0x7f: case 0xd4: case 0xdb: case 0xe7: case 0xeb: case 0xef: case 0xfa ... 0xfe:
      return op->selector ? op->vector_bytes : 8;
    case 0x2c: case 0x2d: case 0x5a: return scalar ?: 8;
    case 0x2e: case 0x2f: return op->selector ? 8 : 4;
    case 0x12: case 0x13: case 0x16: case 0x17: case 0xd6: return 8;
    case 0x2a: case 0x6e: return integer;
    case 0x7e: return op->selector == 0xf3 ? 8 : integer;
    case 0xb7: case 0xbf: return 2;
    case 0x40 ... 0x4f: case 0xaf: case 0xb1: case 0xb8: case 0xbc: case 0xbd: case 0xc1: case 0xc3:
      return op->word_bytes;
    default: return 1;
  }
}

// The result may be too low, but never too high.
static uint32_t bytes_accessed(const opcode_t *op) {
  if (op->is_masked || op->map > MAP_0F) return 1;
  if (op->map == MAP_0F) return bytes_in_0f(op);
  if (op->opcode >= 0xd8 && op->opcode <= 0xdf) return 2;
  if (op->opcode == 0x63) return op->word_bytes == 2 ? 2 : 4;
  return op->opcode & 1 ? op->word_bytes : 1;
}

x86_access_t decode_access(const uint8_t *code) {
  opcode_t op;
  const uint8_t *at = read_opcode(code, &op);
  if (!at) return (x86_access_t){.bytes = 1};
  bool is_copy = op.map == 0 && (op.opcode & 0xfe) == 0xa4;
  if (is_copy || (op.map == 0 && (op.opcode & 0xfe) == 0xaa)) {
    return (x86_access_t){.bytes = bytes_accessed(&op), .is_repeated = op.is_repeated, .is_copy = is_copy};
  }
  uint8_t mode = *at >> 6, base = *at & 7;
  op.reg = *at++ >> 3 & 7;
  int immediate = immediate_bytes(&op);
  if (immediate < 0 || mode == 3 || (mode == 0 && base == 5)) return (x86_access_t){.bytes = 1};
  if (base == 4) base = *at++ & 7;
  at += mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;
  return (x86_access_t){
      .length = at + immediate - code,
      .bytes = bytes_accessed(&op),
      .is_atomic = op.is_locked || (op.map == 0 && (op.opcode & 0xfe) == 0x86),
      // These compare vectors of bytes, as strlen does.
      .scans_text = op.map == MAP_0F ? op.opcode == 0x74 || op.opcode == 0xda : op.map == MAP_0F3A && op.opcode == 0x3f,
  };
}
