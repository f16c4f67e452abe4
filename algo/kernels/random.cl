// Uniform and Normal. Each of n generators gives 16 bytes of dst.

#define FIELDS(F) F(global item_t *, dst) F(ulong, length) F(uint4, stream)
#include "job.h"
#include <algo/random.h>

#define PER_BLOCK (16 / ITEM_SIZE)

#if ROUNDS_OFF && ITEM_SIZE == 4
#define draw_item(r) (NORMAL ? random_normal(r) : random_uniform(r))
#elif ROUNDS_OFF
#define draw_item(r) (NORMAL ? random_normal_double(r) : random_uniform_double(r))
#else
#define draw_item(r) (ITEM_SIZE == 4 ? random_uint(r) : random_ulong(r))
#endif

INLINE void visit(const job_t *job, ulong block) {
    random_t r = random_open(job->stream, block);
    union {
        item_t items[PER_BLOCK];
        uint4 quad;
    } drawn;
#if ITEM_SIZE < 4
    UNROLL for (uint j = 0, bits = 0; j < PER_BLOCK; j++) {
        bits = j % (4 / ITEM_SIZE) ? bits >> 8 * ITEM_SIZE : random_uint(&r);
        drawn.items[j] = bits;
    }
#else
    UNROLL for (uint j = 0; j < PER_BLOCK; j++) drawn.items[j] = draw_item(&r);
#endif
    const ulong first = block * PER_BLOCK;
    if (GROUP > 1 && first + PER_BLOCK <= job->length && (size_t)job->dst % 16 == 0) {
        ((global uint4 *)job->dst)[block] = drawn.quad;
    } else {
        UNROLL for (uint j = 0; j < PER_BLOCK; j++)
            if (first + j < job->length) job->dst[first + j] = drawn.items[j];
    }
}

#include "each.h"
