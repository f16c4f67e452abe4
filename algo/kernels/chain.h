// The GPU form of a scan in one pass: how a tile learns the total of all before it.
//
// Groups pass totals through a board in global memory, which starts as zeros.
// Tiles are in blocks of WINDOW. A block's row of the board has the total of each
// of its tiles, and last the total of all earlier blocks, which its first tile
// posts. So a tile reads one row, with one entry for each work-item. The order
// of combining depends on the tile's number alone, and every run rounds alike.
//
// A group waits only so long for an entry. Then it works the entry out itself,
// because a device need not run one group while another spins.

#define WINDOW (ROW - 1)
#define BOARD_HEADER 16 // slots; the first counts the tiles that have been claimed

typedef struct {
    slot_t scratch[SCAN_SCRATCH], earlier_blocks;
    uint tile, missing;
} chain_t;

INLINE global ulong *board_entry(global ulong *board, uint block, uint column) {
    return board + BOARD_HEADER + ((ulong)block * ROW + column) * TOTAL_WORDS;
}

INLINE void post_entry(global ulong *entry, total_t total) {
    total_words_t v;
    v.total = total;
    UNROLL for (uint w = 0; w < TOTAL_WORDS; w++) post_word(entry + w, v.words[w]);
}

INLINE bool peek_entry(global ulong *entry, total_t *total) {
    total_words_t v;
    bool whole = true;
    UNROLL for (uint w = 0; w < TOTAL_WORDS; w++) {
        uint word;
        whole &= peek_word(entry + w, &word);
        v.words[w] = word;
    }
    *total = v.total;
    return whole;
}

// await_entry reads again after its loop, because llvmpipe loses what a work-item
// has read in a loop that it leaves before its neighbours.
INLINE bool await_entry(global ulong *entry, total_t *total) {
    if (peek_entry(entry, total)) return true;
    for (uint tries = 0; tries < SPINS && !peek_entry(entry, total); tries++) {}
    return peek_entry(entry, total);
}

// claim_tile returns the group's tile. Any order is correct, and the order in
// which groups start is the fastest. With PTX that is the order of their IDs.
INLINE uint claim_tile(global ulong *board, local chain_t *chain) {
    const uint tiles = get_num_groups(0);
    uint tile = GROUP_ID;
#if !PTX
    if (LOCAL_ID == 0) chain->tile = tiles > 1 ? atomic_inc((global uint *)board) % tiles : 0;
    BARRIER;
    tile = chain->tile;
#endif
    return BACKWARDS ? tiles - 1 - tile : tile;
}

// post_tile tells later tiles the total of this one.
INLINE void post_tile(global ulong *board, uint tile, total_t total, bool in_place) {
    if (LOCAL_ID == GROUP - 1 && tile + 1 < get_num_groups(0)) {
        post_entry(board_entry(board, tile / WINDOW, tile % WINDOW), total);
        if (in_place) DEVICE_FENCE;
    }
}

// look_back returns the total of the tiles before this one, or a placeholder for tile 0.
INLINE total_t look_back(const job_t *job, global ulong *board, local chain_t *chain, uint tile) {
    const uint id = LOCAL_ID, none = ROW;
    uint target = tile; // or the first tile of a block whose row lacks its last entry
    total_t total, unused;
    bool done;
    do {
        const uint block = (max(target, 1u) - 1) / WINDOW;
        uint count = target - block * WINDOW;
        if (id == 0) chain->missing = none;
        BARRIER;
        total = no_total();
        if (id < count || (id == WINDOW && block > 0)) {
            if (!await_entry(board_entry(board, block, id), &total)) atomic_min(&chain->missing, id);
            if (id == WINDOW) chain->earlier_blocks.total = total;
        }
        BARRIER;
        const uint missing = chain->missing;
        if (missing < WINDOW) {
            const ulong first = (ulong)(block * WINDOW + missing) * TILE + id * ITEMS;
            total = fold_range(job, first, first + ITEMS);
            count = GROUP;
            DEVICE_FENCE;
        }
        total = group_scan(job, chain->scratch, total, max(count, 1u), &unused);

        done = missing == none && target == tile;
        if (missing == none) {
            if (block > 0) total = combine_totals(job, chain->earlier_blocks.total, total);
            if (id == 0 && count == WINDOW) post_entry(board_entry(board, block + 1, WINDOW), total);
            target = tile;
        } else if (missing == WINDOW) {
            target = block * WINDOW;
        } else if (id == 0) {
            // A scan in place overwrites a tile only after posting its total. So if
            // the entry is still missing, what was just read was the input.
            global ulong *entry = board_entry(board, block, missing);
            DEVICE_FENCE;
            if (!peek_entry(entry, &unused)) post_entry(entry, total);
        }
    } while (!done);
    return total;
}

// add_earlier_tiles turns the total before a work-item within its tile into the
// total before it overall. It reports whether there is anything before it.
INLINE bool add_earlier_tiles(const job_t *job, uint tile, total_t earlier, total_t *before) {
    if (tile > 0) *before = LOCAL_ID ? combine_totals(job, earlier, *before) : earlier;
    return tile > 0 || LOCAL_ID > 0;
}
