// Inclusive and exclusive scan. dst may be src. An exclusive scan begins with start.

#define FIELDS(F) F(global item_t *, dst) F(global const item_t *, src) F(item_t, start)
#include "job.h"

typedef item_t total_t;
#define combine_totals user_operator
#define load_total(job, i) (job)->src[i]
#define IN_PLACE (job->dst == job->src)

#include "group.h"
#include "fold.h"
#if GROUP > 1
#include "chain.h"
#endif

// add_start puts the start of an exclusive scan ahead of the earlier elements.
INLINE bool add_start(const job_t *job, bool any, total_t *before) {
    if (EXCLUSIVE) *before = any ? combine_totals(job, job->start, *before) : job->start;
    return any || EXCLUSIVE;
}

// Both forms scan a range by itself and then add what came before, so that small
// floats are not lost one by one against a large total.
#if STAGED

#include "stage.h"

// scan_run scans a work-item's run of the stage, and returns its total.
INLINE total_t scan_run(const job_t *job, local item_t *run, int length) {
    total_t total = length > 0 ? run[0] : no_total();
    for (int j = 1; j < length; j++) {
        const total_t through = combine_totals(job, total, run[j]);
        run[j] = EXCLUSIVE ? total : through;
        total = through;
    }
    return total;
}

INLINE void add_to_run(const job_t *job, local item_t *run, int length, total_t before) {
    if (EXCLUSIVE) run[0] = before;
    for (int j = EXCLUSIVE; j < length; j++) run[j] = combine_totals(job, before, run[j]);
}

KERNEL NAME(global ulong *board, uint totals_only, JOB_PARAMETERS) {
    OPEN_JOB;
    local chain_t chain;
    local stage_t stage;
    const uint tile = claim_tile(board, &chain);
    const ulong first = (ulong)tile * TILE;
    const uint count = min(n - first, (ulong)TILE);
    load_stage(&stage, src + first, count);

    // A constant length lets the compiler unroll the usual case.
    local item_t *run = stage.items + LOCAL_ID * ITEMS;
    const int length = (int)count - (int)(LOCAL_ID * ITEMS);
    total_t before, total = length >= ITEMS ? scan_run(job, run, ITEMS) : scan_run(job, run, length);
    total = group_scan(job, chain.scratch, total, (count + ITEMS - 1) / ITEMS, &before);
    post_tile(board, tile, total, IN_PLACE);
    const total_t earlier = look_back(job, board, &chain, totals_only ? 0 : tile);

    if (length > 0 && !totals_only && add_start(job, add_earlier_tiles(job, tile, earlier, &before), &before)) {
        if (length >= ITEMS) add_to_run(job, run, ITEMS, before);
        else add_to_run(job, run, length, before);
    }
    store_stage(dst + first, &stage, totals_only ? 0 : count);
}

#else

#if GROUP == 1 && ADDS
typedef JOIN(ITEM_SCALAR, 16) vector_t;
// vload16 would do, but PoCL prints a warning about how it returns.
typedef vector_t __attribute__((aligned(ITEM_SIZE))) unaligned_t;

// add_vectors is emit_range for whole vectors, which no compiler would use by itself. A
// lane of sumN has the sum of the N elements that end there, and the last vector's are kept.
INLINE total_t add_vectors(const job_t *job, ulong first, ulong end, total_t before) {
    vector_t total = (item_t)-0.0f; // adding this changes nothing, not even a -0
    vector_t last1 = total, last2 = total, last4 = total, last8 = total;
    for (ulong i = first; i < end; i += 16) {
        const vector_t sum1 = *(global const unaligned_t *)(job->src + i);
        const vector_t sum2 = sum1 + (vector_t)(last1.sf, sum1.lo, sum1.s89ab, sum1.scde);
        const vector_t sum4 = sum2 + (vector_t)(last2.sef, sum2.lo, sum2.s89ab, sum2.scd);
        const vector_t sum8 = sum4 + (vector_t)(last4.scdef, sum4.lo, sum4.s89ab);
        const vector_t through = total + (sum8 + (vector_t)(last8.hi, sum8.lo));
        const vector_t result = EXCLUSIVE ? (vector_t)(total.sf, through.lo, through.s89ab, through.scde) : through;
        *(global unaligned_t *)(job->dst + i) = before + result;
        last1 = sum1;
        last2 = sum2;
        last4 = sum4;
        last8 = sum8;
        total = through;
    }
    return total.sf;
}
#endif

INLINE total_t emit_range(const job_t *job, ulong first, ulong end, bool any, total_t before) {
    any = add_start(job, any, &before);
#if GROUP == 1 && ADDS
    if (any && end - first == RUN) return add_vectors(job, first, first + RUN, before);
#endif
    total_t total = job->src[first];
    job->dst[first] = EXCLUSIVE ? before : any ? combine_totals(job, before, total) : total;
    for (ulong i = first + 1; i < end; i++) {
        const total_t through = combine_totals(job, total, job->src[i]);
        job->dst[i] = any ? combine_totals(job, before, EXCLUSIVE ? total : through) : through;
        total = through;
    }
    return total;
}

#include "prefix.h"

#endif
