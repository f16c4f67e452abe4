// The kernels of a reduction store the total of each group's chunk. The host repeats
// that on those totals, as earlier, until one is left, so the order of combining is
// the same on every run. The algorithm defines combine_totals and load_element.

#ifdef load_element
#define load_total(job, i) ((job)->earlier ? (job)->earlier[i] : load_element(job, i))
#else
#define load_total(job, i) ((job)->earlier ? (job)->earlier : (job)->src)[i]
#endif

#include "group.h"
#include "fold.h"

#if GROUP == 1

INLINE void reduce_chunk(const job_t *job, local total_t *scratch) {
    job->totals[GROUP_ID] = fold_range(job, GROUP_ID * job->chunk, min((GROUP_ID + 1) * job->chunk, job->n));
}

#else

// If the operator commutes, neighbouring work-items take neighbouring elements,
// and a chunk may have several tiles. If not, each takes a run of one tile.
#define ITEM_STRIDE (COMMUTES ? 1 : ITEMS)
#define ELEMENT_STRIDE (COMMUTES ? GROUP : 1)

// fold_share combines a work-item's share of a whole tile as a tree. ITEMS is a power of two.
INLINE total_t fold_share(const job_t *job, ulong first) {
    total_t items[ITEMS];
    UNROLL for (uint j = 0; j < ITEMS; j++) items[j] = load_total(job, first + j * ELEMENT_STRIDE);
    UNROLL for (uint step = 1; step < ITEMS; step *= 2)
        UNROLL for (uint j = 0; j < ITEMS; j += 2 * step) items[j] = combine_totals(job, items[j], items[j + step]);
    return items[0];
}

INLINE void reduce_chunk(const job_t *job, local total_t *scratch) {
    const ulong first = GROUP_ID * job->chunk, end = min(first + job->chunk, job->n);
    total_t total = no_total(), unused;
    bool any = false;
    ulong tile = first;
    for (; tile + TILE <= end; tile += TILE, any = true) {
        const total_t next = fold_share(job, tile + LOCAL_ID * ITEM_STRIDE);
        total = any ? combine_totals(job, total, next) : next;
    }
    const ulong rest = tile + LOCAL_ID * ITEM_STRIDE;
    NO_UNROLL for (ulong i = rest; i < min(rest + ITEMS * ELEMENT_STRIDE, end); i += ELEMENT_STRIDE, any = true) {
        const total_t next = load_total(job, i);
        total = any ? combine_totals(job, total, next) : next;
    }
    const uint count = min((end - first + ITEM_STRIDE - 1) / ITEM_STRIDE, (ulong)GROUP);
    total = group_scan(job, scratch, total, count, &unused);
    if (LOCAL_ID == 0) job->totals[GROUP_ID] = total;
}

#endif

// Where loading an element is more than a copy, each case has a kernel, in which the
// compiler knows whether earlier is null.
KERNEL NAME(JOB_PARAMETERS) {
    local total_t scratch[SCAN_SCRATCH];
#ifdef load_element
    earlier = 0;
#endif
    OPEN_JOB;
    reduce_chunk(job, scratch);
}

#ifdef load_element
KERNEL JOIN(NAME, _totals)(JOB_PARAMETERS) {
    local total_t scratch[SCAN_SCRATCH];
    OPEN_JOB;
    if (earlier) reduce_chunk(job, scratch);
}
#endif
