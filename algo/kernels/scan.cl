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

KERNEL NAME(global ulong *board, uint totals_only, JOB_PARAMETERS) {
    OPEN_JOB;
    local chain_t chain;
    local stage_t stage;
    const uint tile = claim_tile(board, &chain);
    const ulong first = (ulong)tile * TILE;
    const uint count = min(n - first, (ulong)TILE);
    load_stage(&stage, src + first, count);

    local item_t *mine = stage.items + LOCAL_ID * ITEMS;
    const int have = (int)count - (int)(LOCAL_ID * ITEMS);
    total_t before, total = have > 0 ? mine[0] : no_total();
    UNROLL for (int j = 1; j < ITEMS; j++) {
        if (j < have) {
            const total_t through = combine_totals(job, total, mine[j]);
            mine[j] = EXCLUSIVE ? total : through;
            total = through;
        }
    }
    total = group_scan(job, chain.scratch, total, (count + ITEMS - 1) / ITEMS, &before);
    post_tile(board, tile, total, IN_PLACE);
    const total_t earlier = look_back(job, board, &chain, totals_only ? 0 : tile);

    if (have > 0 && !totals_only && add_start(job, add_earlier_tiles(job, tile, earlier, &before), &before)) {
        if (EXCLUSIVE) mine[0] = before;
        UNROLL for (int j = EXCLUSIVE; j < ITEMS; j++)
            if (j < have) mine[j] = combine_totals(job, before, mine[j]);
    }
    store_stage(dst + first, &stage, totals_only ? 0 : count);
}

#else

INLINE total_t emit_range(const job_t *job, ulong first, ulong end, bool any, total_t before) {
    any = add_start(job, any, &before);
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
