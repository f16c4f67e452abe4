// Min and Max find the least pair of a rank and an index.

#define FIELDS(F) \
    F(global value_t *, totals) F(global const value_t *, earlier) F(ulong, chunk) F(global const void *, src) F(ulong, flip)
#include "job.h"
#include "order.h"

typedef value_t total_t;

INLINE ulong rank_at(const job_t *job, ulong i) {
    const item_t key = ((global const item_t *)job->src)[i];
    return is_nan(key) ? 0 : key_rank(key, job->flip);
}

#if WIDE || ITEM_SIZE == 8
#define load_element(job, i) (ulong2)(rank_at(job, i), i)
INLINE total_t combine_totals(const job_t *job, total_t a, total_t b) { return b.x < a.x || (b.x == a.x && b.y < a.y) ? b : a; }
#else
#define load_element(job, i) (rank_at(job, i) << 32 | (uint)(i))
INLINE total_t combine_totals(const job_t *job, total_t a, total_t b) { return b < a ? b : a; }
#endif

#include "reduce.h"
