// The kernel of an algorithm that calls visit(job, i) for each i below n.

KERNEL NAME(JOB_PARAMETERS) {
    OPEN_JOB;
#if GROUP == 1
    // One chunk for each work-item, in a loop that the compiler can vectorise.
    const ulong chunk = (n + get_num_groups(0) - 1) / get_num_groups(0), end = min((GROUP_ID + 1) * chunk, n);
    for (ulong i = GROUP_ID * chunk; i < end; i++) visit(job, i);
#else
    // A short range has a work-item for each index.
    const ulong size = n <= get_global_size(0) ? GROUP : TILE, tile = GROUP_ID * size, first = tile + LOCAL_ID;
    if (ITEMS > 1 && size == TILE && tile + TILE <= n) {
        // With no test between them, the loads of all the items are in flight at once.
        UNROLL for (uint j = 0; j < ITEMS; j++) visit(job, first + j * GROUP);
    } else {
        NO_UNROLL for (ulong i = first; i < min(tile + size, n); i += GROUP) visit(job, i);
    }
#endif
}
