// Min and Max find the least pair of a rank and an index.

#define FIELDS(F) \
    F(global value_t *, totals) F(global const value_t *, earlier) F(ulong, chunk) F(global const void *, src) F(ulong, flip)
#include "job.h"
#include "order.h"

typedef value_t total_t;

INLINE ulong rank_of(const job_t *job, item_t key) { return is_nan(key) ? 0 : key_rank(key, job->flip); }

#if WIDE || ITEM_SIZE == 8
#define item_total(job, key, i) (ulong2)(rank_of(job, key), i)
INLINE total_t combine_totals(const job_t *job, total_t a, total_t b) { return b.x < a.x || (b.x == a.x && b.y < a.y) ? b : a; }
#else
#define item_total(job, key, i) (rank_of(job, key) << 32 | (uint)(i))
INLINE total_t combine_totals(const job_t *job, total_t a, total_t b) { return b < a ? b : a; }
#endif

#include "reduce.h"
