// The kernels of an algorithm in which each element needs the total of those
// before it. Beside what fold.h needs, the algorithm defines IN_PLACE, which says
// whether it overwrites its input, and
//
//     total_t emit_range(job, first, end, bool any, total_t before)
//
// which writes the results of a short range and returns the range's own total.
// before is the total of all earlier elements, if there are any.

#if GROUP == 1

// The CPU form gives each work-item a chunk, and reads the input twice.
KERNEL JOIN(NAME, _totals)(global total_t *totals, ulong chunk, JOB_PARAMETERS) {
    OPEN_JOB;
    const ulong first = GROUP_ID * chunk;
    totals[GROUP_ID] = fold_range(job, first, first + chunk);
}

KERNEL NAME(global const total_t *totals, ulong chunk, JOB_PARAMETERS) {
    OPEN_JOB;
    pile_t pile;
    pile_clear(&pile);
    for (uint c = 0; c < GROUP_ID; c++) pile_push(job, &pile, totals[c]);
    const ulong end = min((GROUP_ID + 1) * chunk, n);
    ulong first = GROUP_ID * chunk;
    if (first == 0) {
        first = min((ulong)RUN, end);
        pile_push(job, &pile, emit_range(job, 0, first, false, no_total()));
    }
    for (; first < end; first += RUN)
        pile_push(job, &pile, emit_range(job, first, min(first + RUN, end), true, pile_total(job, &pile)));
}

#else

// This GPU form works on global memory directly. It serves where a stage does not pay or fit.
KERNEL NAME(global ulong *board, uint totals_only, JOB_PARAMETERS) {
    OPEN_JOB;
    local chain_t chain;
    const uint tile = claim_tile(board, &chain);
    const uint count = min(n - (ulong)tile * TILE, (ulong)TILE);
    const ulong first = (ulong)tile * TILE + LOCAL_ID * ITEMS, end = min(first + ITEMS, n);
    total_t before, total = first < end ? fold_range(job, first, end) : no_total();
    total = group_scan(job, chain.scratch, total, (count + ITEMS - 1) / ITEMS, &before);
    post_tile(board, tile, total, IN_PLACE);
    const total_t earlier = look_back(job, board, &chain, totals_only ? 0 : tile);
    if (first < end && !totals_only) {
        const bool any = add_earlier_tiles(job, tile, earlier, &before);
        emit_range(job, first, end, any, before);
    }
}

#endif
