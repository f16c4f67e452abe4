// fold_range combines the elements from first up to end in one work-item. The
// range is not empty. The algorithm defines total_t, combine_totals and load_total.

INLINE total_t fold_in_order(const job_t *job, ulong first, ulong end) {
    total_t total = load_total(job, first);
    for (ulong i = first + 1; i < end; i++) total = combine_totals(job, total, load_total(job, i));
    return total;
}

#if STAGED

// Here it is only the fallback of chain.h. That should take no registers from the rest,
// and must round as the stage does: without volatile, Intel's CPU compiler reorders the sum.
INLINE total_t fold_range(const job_t *job, ulong first, ulong end) {
#if ROUNDS_OFF && !PTX
    volatile
#endif
    total_t total = load_total(job, first);
    NO_UNROLL for (ulong i = first + 1; i < end; i++) total = combine_totals(job, total, load_total(job, i));
    return total;
}

#elif GROUP > 1

#define fold_range fold_in_order // the ranges are short

#else

// A pile combines a stream of totals pairwise, which keeps rounding errors small.
// Like a binary counter, it has one node for each bit that is set in count.
typedef struct {
    total_t nodes[ROUNDS_OFF ? 40 : 1];
    ulong count;
    uint depth;
} pile_t;

INLINE void pile_clear(pile_t *pile) { pile->count = pile->depth = 0; }

INLINE void pile_push(const job_t *job, pile_t *pile, total_t total) {
    for (ulong carry = ROUNDS_OFF ? pile->count++ : pile->depth; carry & 1; carry >>= 1)
        total = combine_totals(job, pile->nodes[--pile->depth], total);
    pile->nodes[pile->depth++] = total;
}

// pile_total needs a pile that is not empty.
INLINE total_t pile_total(const job_t *job, const pile_t *pile) {
    total_t total = pile->nodes[pile->depth - 1];
    if (ROUNDS_OFF)
        for (uint d = pile->depth - 1; d > 0; d--) total = combine_totals(job, pile->nodes[d - 1], total);
    return total;
}

// A run is the most elements that are combined before they go to a pile. A scan that
// ADDS has trees of 16 within its runs.
#define RUN (ROUNDS_OFF && !ADDS ? 32 : 256)
#define VECTOR 32

INLINE total_t fold_range(const job_t *job, ulong first, ulong end) {
    if (!ROUNDS_OFF) return fold_in_order(job, first, end);
    pile_t pile;
    pile_clear(&pile);
#if COMMUTES
    // A compiler may not reorder floats to use vector instructions, so this does.
    for (; end - first >= 16 * VECTOR; first += 16 * VECTOR) {
        total_t lanes[VECTOR];
        for (uint l = 0; l < VECTOR; l++) lanes[l] = load_total(job, first + l);
        for (ulong row = first + VECTOR; row < first + 16 * VECTOR; row += VECTOR)
            for (uint l = 0; l < VECTOR; l++) lanes[l] = combine_totals(job, lanes[l], load_total(job, row + l));
        UNROLL for (uint width = VECTOR / 2; width > 0; width /= 2)
            UNROLL for (uint l = 0; l < width; l++) lanes[l] = combine_totals(job, lanes[l], lanes[l + width]);
        pile_push(job, &pile, lanes[0]);
    }
#endif
    for (; first < end; first += RUN) pile_push(job, &pile, fold_in_order(job, first, min(first + RUN, end)));
    return pile_total(job, &pile);
}

#endif
