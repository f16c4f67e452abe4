// ReduceByKey combines the values of each run of equal keys, and stores the number
// of runs in found. It writes no more than room of them.

#define FIELDS(F) \
    F(global void *, dst_keys) F(global value_t *, dst_values) \
    F(global const void *, keys) F(global const value_t *, values) F(global ulong *, found) F(ulong, room)
#include "job.h"
#include "order.h"

// The total of a range is the number of runs that start in it, and the value of its last run so far.
typedef struct {
    value_t value;
    index_t runs;
} total_t;

INLINE total_t combine_totals(const job_t *job, total_t a, total_t b) {
    if (b.runs == 0) b.value = user_operator(job, a.value, b.value);
    b.runs += a.runs;
    return b;
}

INLINE item_t key_at(const job_t *job, ulong i) { return ((global const item_t *)job->keys)[i]; }

INLINE bool starts_run(const job_t *job, ulong i) {
    return i == 0 || i == job->n || key_rank(key_at(job, i - 1), 0) != key_rank(key_at(job, i), 0);
}

INLINE total_t load_total(const job_t *job, ulong i) {
    total_t total;
    total.value = job->values[i];
    total.runs = starts_run(job, i);
    return total;
}

#define IN_PLACE false
#include "group.h"
#include "fold.h"
#if GROUP > 1
#include "chain.h"
#endif

INLINE total_t emit_range(const job_t *job, ulong first, ulong end, bool any, total_t before) {
    const ulong earlier = any ? before.runs : 0;
    total_t total = no_total();
    for (ulong i = first; i < end; i++) {
        const total_t next = load_total(job, i);
        total = i > first ? combine_totals(job, total, next) : next;
        const ulong run = earlier + total.runs - 1;
        if (run >= job->room) continue;
        if (next.runs) ((global item_t *)job->dst_keys)[run] = key_at(job, i);
        if (starts_run(job, i + 1)) job->dst_values[run] = any ? combine_totals(job, before, total).value : total.value;
    }
    if (end == job->n) *job->found = earlier + total.runs;
    return total;
}

#include "prefix.h"
