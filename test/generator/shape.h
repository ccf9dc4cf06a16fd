// The launch of every generated kernel. 70 leaves a partial wave at both wave sizes.
#define GROUPS 8
#define ITEMS 70
// Each work-item owns a row of global memory and one of LDS. A last global row takes the whole grid's atomics.
#define ROW_BYTES 64
#define OUTPUT_BYTES ((GROUPS * ITEMS + 1) * ROW_BYTES)
