// A stable radix sort, one byte of the key in each pass, lowest first.
//
// A pass has three kernels. The first counts the digits in each span of the keys,
// the second adds those counts up, and the third moves keys and values to their
// places in the other of two buffers. A span is several tiles on a GPU, and one
// work-item's chunk on a CPU. Keys that fit in one tile or chunk take one kernel in all.
//
// table has a row of totals, and then a row for each span. A row has a column for
// each digit. The first pass adds one for each byte of the key, which is not zero
// if keys differ in that byte, and one that is not zero if they are out of order.
// The passes skip the bytes in which no keys differ, and all bytes of sorted keys.

#define FIELDS(F) \
    F(global void *, keys) F(global void *, spare_keys) F(global void *, values) F(global void *, spare_values) \
    F(global void *, table) F(global uint *, tile_counts) F(ulong, span) F(ulong, flip) F(uint, pass)
#include "job.h"
#include "order.h"

#if !PAIRS
typedef uchar value_t;
#endif

#define DIGITS 256
#define UNSORTED (DIGITS + 8)
#define COLUMNS (DIGITS + 16)
#define PASSES (ITEM_SIZE > 1 ? ITEM_SIZE : 2) // even, so that the result ends where it began

INLINE uint key_digit(const job_t *job, item_t key, uint pass) {
    return (uint)(key_rank(key, job->flip) >> pass % ITEM_SIZE * 8) % DIGITS;
}

INLINE global index_t *table_row(const job_t *job, uint row) { return (global index_t *)job->table + row * COLUMNS; }

// A pass_t says what one pass does, and between which buffers.
typedef struct {
    global item_t *src, *dst;
    global value_t *src_values, *dst_values;
    uint number;
    bool sorts, copies;
} pass_t;

// plan_pass takes a mask of the passes that must sort. If their number is odd, the
// first of the others copies.
INLINE pass_t plan_pass(const job_t *job, uint number, uint sorting) {
    const uint moving = popcount(sorting) % 2 ? sorting | (sorting + 1) : sorting, bit = 1u << number;
    const bool back = popcount(moving & (bit - 1)) % 2;
    pass_t pass;
    pass.src = back ? job->spare_keys : job->keys;
    pass.dst = back ? job->keys : job->spare_keys;
    pass.src_values = back ? job->spare_values : job->values;
    pass.dst_values = back ? job->values : job->spare_values;
    pass.number = number;
    pass.sorts = sorting & bit;
    pass.copies = moving & ~sorting & bit;
    return pass;
}

INLINE uint differing_bytes(const job_t *job) {
    uint mask = 0;
    UNROLL for (uint b = 0; b < ITEM_SIZE; b++) mask |= (table_row(job, 0)[DIGITS + b] != 0) << b;
    return table_row(job, 0)[UNSORTED] ? mask : 0;
}

// finds_disorder reports whether one of the work-item's keys in a range is less than
// the key before it. Unless they are nearly sorted, it returns at once.
INLINE bool finds_disorder(const job_t *job, ulong first, ulong end) {
    global const item_t *keys = job->keys;
    const uint block = GROUP == 1 ? 256 : 8; // loads that are in flight together
    bool found = false;
    ulong i = max(first, (ulong)1) + LOCAL_ID;
    for (; !found && i + (block - 1) * GROUP < end; i += block * GROUP) {
        uint descents = 0;
        for (ulong j = 0; j < block * GROUP; j += GROUP) descents += key_rank(keys[i + j], job->flip) < key_rank(keys[i + j - 1], job->flip);
        found = descents > 0;
    }
    for (; !found && i < end; i += GROUP) found = key_rank(keys[i], job->flip) < key_rank(keys[i - 1], job->flip);
    return found;
}

// pass_to_count is the pass as the counting kernel sees it. The first always counts.
INLINE pass_t pass_to_count(const job_t *job) { return plan_pass(job, job->pass, job->pass ? differing_bytes(job) : 3); }

#if GROUP == 1
#include "sort_cpu.h"
#else
#include "sort_gpu.h"
#endif
