// A stage is a tile in local memory. Global memory is fastest when neighbouring
// work-items touch neighbouring addresses, and a scan wants each to have a run of
// elements, so tiles go through here. ITEMS is odd, which spreads the runs over
// the banks of local memory.

#define QUADS (TILE * sizeof(item_t) / 16)
typedef union {
    item_t items[TILE];
    uint4 quads[QUADS];
} stage_t;

// A whole tile moves 16 bytes at a time, unless it is in a wrapped slice that is not aligned.
#define MOVES_AS_QUADS(memory, count) ((count) == TILE && (size_t)(memory) % 16 == 0)

INLINE void load_stage(local stage_t *stage, global const item_t *src, uint count) {
    if (MOVES_AS_QUADS(src, count)) {
        UNROLL for (uint row = 0; row < QUADS; row += GROUP)
            if (row + GROUP <= QUADS || row + LOCAL_ID < QUADS)
                stage->quads[row + LOCAL_ID] = ((global const uint4 *)src + LOCAL_ID)[row];
    } else {
        for (uint j = LOCAL_ID; j < count; j += GROUP) stage->items[j] = src[j];
    }
    BARRIER;
}

INLINE void store_stage(global item_t *dst, local const stage_t *stage, uint count) {
    BARRIER;
    if (MOVES_AS_QUADS(dst, count)) {
        UNROLL for (uint row = 0; row < QUADS; row += GROUP)
            if (row + GROUP <= QUADS || row + LOCAL_ID < QUADS)
                ((global uint4 *)dst + LOCAL_ID)[row] = stage->quads[row + LOCAL_ID];
    } else {
        for (uint j = LOCAL_ID; j < count; j += GROUP) dst[j] = stage->items[j];
    }
}
