// The kernels of a reduction store the total of each group's chunk. The host repeats
// that on those totals, as earlier, until one is left, so the order of combining is
// the same on every run. The algorithm defines combine_totals, and item_total, which
// gives the total of one element. ITEM_SIZE is defined if that comes from src.

#ifdef ITEM_SIZE
#define load_item(job, i) ((global const item_t *)(job)->src)[i]
#else
#define load_item(job, i) 0
#endif
#define load_total(job, i) ((job)->earlier ? (job)->earlier[i] : item_total(job, load_item(job, i), i))

#include "group.h"
#include "fold.h"

#if GROUP == 1

INLINE void reduce_chunk(const job_t *job, local slot_t *scratch) {
    job->totals[GROUP_ID] = fold_range(job, GROUP_ID * job->chunk, min((GROUP_ID + 1) * job->chunk, job->n));
}

#else

// A work-item's share of a tile is in pieces of consecutive elements. If the operator
// commutes, neighbouring work-items take neighbouring pieces, and a chunk may have
// several tiles. If not, a share is one piece, and a chunk is one tile.
#if !COMMUTES
#define PIECE ITEMS
#elif PTX && defined(ITEM_SIZE) && 16 % ITEM_SIZE == 0 && ITEMS * ITEM_SIZE >= 16
#define PIECE (16 / ITEM_SIZE)
#else
#define PIECE 1
#endif
#define PLACE(j) (((j) / PIECE * GROUP + LOCAL_ID) * PIECE + (j) % PIECE)

// load_share takes a whole tile.
INLINE void load_share(const job_t *job, ulong tile, total_t *totals) {
#if PTX && defined(ITEM_SIZE) && PIECE * ITEM_SIZE % 16 == 0 // Oclgrind fails on this union
    global const item_t *src = (global const item_t *)job->src + tile;
    if (!job->earlier && (size_t)src % 16 == 0) {
        UNROLL for (uint j = 0; j < ITEMS; j += PIECE) {
            union {
                uint4 quads[PIECE * ITEM_SIZE / 16];
                item_t items[PIECE];
            } piece;
            UNROLL for (uint k = 0; k < PIECE * ITEM_SIZE / 16; k++) piece.quads[k] = ((global const uint4 *)(src + PLACE(j)))[k];
            UNROLL for (uint k = 0; k < PIECE; k++) totals[j + k] = item_total(job, piece.items[k], tile + PLACE(j + k));
        }
        return;
    }
#endif
    UNROLL for (uint j = 0; j < ITEMS; j++) totals[j] = load_total(job, tile + PLACE(j));
}

INLINE void reduce_chunk(const job_t *job, local slot_t *scratch) {
    const ulong first = GROUP_ID * job->chunk, end = min(first + job->chunk, job->n);
    total_t total = no_total(), unused;
    bool any = false;
    ulong tile = first;
    for (; tile + TILE <= end; tile += TILE, any = true) {
        total_t share[ITEMS]; // a power of two, to combine as a tree
        load_share(job, tile, share);
        UNROLL for (uint step = 1; step < ITEMS; step *= 2)
            UNROLL for (uint j = 0; j < ITEMS; j += 2 * step) share[j] = combine_totals(job, share[j], share[j + step]);
        total = any ? combine_totals(job, total, share[0]) : share[0];
    }
    NO_UNROLL for (uint j = 0; j < ITEMS && tile + PLACE(j) < end; j++, any = true) {
        const total_t next = load_total(job, tile + PLACE(j));
        total = any ? combine_totals(job, total, next) : next;
    }
    total = group_scan(job, scratch, total, min((end - first + PIECE - 1) / PIECE, (ulong)GROUP), &unused);
    if (LOCAL_ID == 0) job->totals[GROUP_ID] = total;
}

#endif

// In each kernel, the compiler knows whether earlier is null.
KERNEL NAME(JOB_PARAMETERS) {
    local slot_t scratch[SCAN_SCRATCH];
    earlier = 0;
    OPEN_JOB;
    reduce_chunk(job, scratch);
}

KERNEL JOIN(NAME, _totals)(JOB_PARAMETERS) {
    local slot_t scratch[SCAN_SCRATCH];
    OPEN_JOB;
    if (earlier) reduce_chunk(job, scratch);
}
