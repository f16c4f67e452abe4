// Filter copies the elements that pass a test, in order, and stores their number in
// found. It writes no more than room of them, so with a room of 0 it only counts.

#define FIELDS(F) F(global item_t *, dst) F(global const item_t *, src) F(global ulong *, found) F(ulong, room)
#include "job.h"

typedef index_t total_t;
#define combine_totals(job, a, b) ((a) + (b))
#define load_total(job, i) (total_t) user_expression(job, (job)->src[i], i)
#define IN_PLACE false

#include "group.h"
#include "fold.h"
#if GROUP > 1
#include "chain.h"
#endif

#if STAGED

#include "stage.h"

KERNEL NAME(global ulong *board, uint totals_only, JOB_PARAMETERS) {
    OPEN_JOB;
    local chain_t chain;
    local stage_t stage;
    const uint tile = claim_tile(board, &chain);
    const ulong first = (ulong)tile * TILE;
    const uint count = min(n - first, (ulong)TILE), mine = LOCAL_ID * ITEMS;
    load_stage(&stage, src + first, count);

    item_t items[ITEMS];
    uint keep = 0; // a bit for each of the items
    UNROLL for (uint j = 0; j < ITEMS; j++) items[j] = stage.items[mine + j];
    if (count == TILE) {
        UNROLL for (uint j = 0; j < ITEMS; j++) keep |= (uint)user_expression(job, items[j], first + mine + j) << j;
    } else {
        NO_UNROLL for (uint j = 0; j < ITEMS && mine + j < count; j++)
            keep |= (uint)user_expression(job, stage.items[mine + j], first + mine + j) << j;
    }
    total_t before;
    const total_t kept = group_scan(job, chain.scratch, popcount(keep), GROUP, &before);
    post_tile(board, tile, kept, false);
    uint place = LOCAL_ID ? before : 0;
    UNROLL for (uint j = 0; j < ITEMS; j++)
        if (keep >> j & 1) stage.items[place++] = items[j];

    const ulong earlier = look_back(job, board, &chain, tile);
    store_stage(dst + earlier, &stage, min((ulong)kept, sub_sat(room, earlier)));
    if (LOCAL_ID == 0 && first + count == n) *found = earlier + kept;
}

#else

#if GROUP == 1 && defined(__AVX512F__) && ITEM_SIZE == 4
#define LANES 16

// pack_vector is for CPUs with AVX-512, where one instruction moves the elements of a
// vector that pass to its front. It stores a whole vector, and returns how many passed.
INLINE uint pack_vector(const job_t *job, ulong first, item_t *to) {
    const int unequal = 4; // Intel's number for the comparison
    int16 passes, items;
    UNROLL for (uint j = 0; j < LANES; j++) passes[j] = user_expression(job, job->src[first + j], first + j);
    const ushort mask = __builtin_ia32_cmpd512_mask(passes, (int16)0, unequal, 0xffff);
    __builtin_memcpy(&items, job->src + first, sizeof items);
    items = __builtin_ia32_compresssi512_mask(items, items, mask);
    __builtin_memcpy(to, &items, sizeof items);
    return __builtin_popcount(mask);
}
#endif

INLINE total_t emit_range(const job_t *job, ulong first, ulong end, bool any, total_t before) {
    const ulong place = any ? before : 0, room = sub_sat(job->room, place);
    ulong kept = 0;
#if GROUP == 1 && ITEM_SIZE <= 32
    // A CPU cannot predict the test, so it stores every element and advances past those that pass.
    item_t passed[RUN];
#ifdef LANES
    for (; first + LANES <= end; first += LANES) kept += pack_vector(job, first, passed + kept);
#endif
    _Pragma("unroll 4") for (ulong i = first; i < end; i++) {
        const item_t item = job->src[i];
        passed[kept] = item;
        kept += user_expression(job, item, i);
    }
    for (ulong j = 0; j < min(kept, room); j++) job->dst[place + j] = passed[j];
#else
    for (ulong i = first; i < end; i++) {
        if (!user_expression(job, job->src[i], i)) continue;
        if (kept < room) job->dst[place + kept] = job->src[i];
        kept++;
    }
#endif
    if (end == job->n) *job->found = place + kept;
    return kept;
}

#include "prefix.h"

#endif
