// The GPU form of sort.cl. Each of the first KEEPERS work-items looks after a run of digits.
#define KEEPERS (GROUP < DIGITS ? GROUP : DIGITS)
#define KEPT (DIGITS / KEEPERS)
#define MY_DIGIT(k) (LOCAL_ID % KEEPERS * KEPT + (k))

// A group scans two numbers at once.
#if WIDE
typedef ulong2 total_t;
#else
typedef uint2 total_t;
#endif
#define combine_totals(job, a, b) ((a) + (b))
#include "group.h"

typedef struct {
    union {
        uint matches[MATCH_SCRATCH];
        slot_t scratch[SCAN_SCRATCH];
        item_t keys[TILE];
        value_t values[PAIRS ? TILE : 1];
    } stage;
    ushort counts[TEAMS][DIGITS];
    index_t offsets[DIGITS]; // from a place in the stage to one in dst
} sorter_t;

// last_key returns a key whose digit in this pass is the greatest possible. It
// pads the last tile, and so lands past the end of dst.
INLINE item_t last_key(const job_t *job, uint pass) {
#if INFINITY_BITS
    const item_t ones = ~(item_t)0;
    return job->flip ? ones : pass == ITEM_SIZE - 1 ? INFINITY_BITS : ones >> 8;
#else
    return ~job->flip;
#endif
}

// load_team_rows reads a work-item's elements, which are 32 apart, from a tile of count.
#define load_team_rows(to, from, mine, count, padding) \
    if (count == TILE) UNROLL for (uint j = 0; j < ITEMS; j++) to[j] = (from)[32 * j]; \
    else UNROLL for (uint j = 0; j < ITEMS; j++) to[j] = mine + 32 * j < count ? (from)[32 * j] : padding

// scatter_tile sorts a tile by one digit in local memory, so that it can write the
// keys of each digit side by side. overall is the number of keys with each of this
// work-item's digits, and earlier is how many of them are in earlier tiles. Neither
// matters if the tile is the whole.
INLINE void scatter_tile(const job_t *job, local sorter_t *sorter, const pass_t *pass, ulong first,
                         const bool whole, const index_t *overall, const index_t *earlier) {
    const uint id = LOCAL_ID, count = min(job->n - first, (ulong)TILE), mine = TEAM * 32 * ITEMS + LANE;
    item_t keys[ITEMS];
    load_team_rows(keys, pass->src + first + mine, mine, count, last_key(job, pass->number));
    local ushort *counts = sorter->counts[TEAM];
    UNROLL for (uint d = 0; d < DIGITS; d += 32) {
        counts[d + LANE] = 0;
        if (MATCH_SCRATCH > 1) team_unmatch(sorter->stage.matches, d + LANE);
    }

    // A team has consecutive keys, 32 at a time. A key's rank is the number of the
    // team's earlier keys with the same digit.
    uint ranks[ITEMS];
    UNROLL for (uint j = 0; j < ITEMS; j++) {
        const uint digit = key_digit(job, keys[j], pass->number);
        TEAM_BARRIER;
        const uint same = team_match(sorter->stage.matches, digit);
        ranks[j] = counts[digit] + popcount(same & ((1u << LANE) - 1));
        TEAM_BARRIER;
        if (same <= (2u << LANE) - 1) { // the last of them
            counts[digit] = ranks[j] + 1;
            team_unmatch(sorter->stage.matches, digit);
        }
    }
    BARRIER;

    // x counts keys in the tile, and y in all of dst.
    total_t before, total = 0;
    if (id < KEEPERS) {
        UNROLL for (uint k = 0; k < KEPT; k++) {
            UNROLL for (uint t = 0; t < TEAMS; t++) total.x += sorter->counts[t][MY_DIGIT(k)];
            if (!whole) total.y += overall[k];
        }
    }
    group_scan(job, sorter->stage.scratch, total, KEEPERS, &before);
    if (id < KEEPERS) {
        if (id == 0) before = 0;
        UNROLL for (uint k = 0; k < KEPT; k++) {
            sorter->offsets[MY_DIGIT(k)] = whole ? 0 : before.y + earlier[k] - before.x;
            if (!whole) before.y += overall[k];
            UNROLL for (uint t = 0; t < TEAMS; t++) {
                const uint in_team = sorter->counts[t][MY_DIGIT(k)];
                sorter->counts[t][MY_DIGIT(k)] = before.x;
                before.x += in_team;
            }
        }
    }
    BARRIER;

    UNROLL for (uint j = 0; j < ITEMS; j++) {
        ranks[j] += counts[key_digit(job, keys[j], pass->number)];
        sorter->stage.keys[ranks[j]] = keys[j];
    }
    BARRIER;

#if PAIRS
    value_t values[ITEMS];
    load_team_rows(values, pass->src_values + first + mine, mine, count, 0);
#endif
    index_t places[ITEMS];
    UNROLL for (uint j = 0; j < ITEMS; j++) {
        const item_t key = sorter->stage.keys[j * GROUP + id];
        places[j] = sorter->offsets[key_digit(job, key, pass->number)] + j * GROUP + id;
        if (places[j] < (index_t)job->n) pass->dst[places[j]] = key;
    }
#if PAIRS
    // The values go through the same stage, since the speed depends on how large a tile it holds.
    BARRIER;
    UNROLL for (uint j = 0; j < ITEMS; j++) sorter->stage.values[ranks[j]] = values[j];
    BARRIER;
    UNROLL for (uint j = 0; j < ITEMS; j++)
        if (places[j] < (index_t)job->n) pass->dst_values[places[j]] = sorter->stage.values[j * GROUP + id];
#endif
}

// copy_team_rows loads all before it stores any, so that the loads are in flight together.
#define copy_team_rows(type, to, from, mine, count)                                                    \
    {                                                                                                  \
        type rows[ITEMS];                                                                              \
        load_team_rows(rows, from, mine, count, 0);                                                    \
        UNROLL for (uint j = 0; j < ITEMS; j++) if (mine + 32 * j < count) (to)[32 * j] = rows[j];     \
    }

INLINE void copy_tile(const job_t *job, const pass_t *pass, ulong first) {
    const uint count = min(job->n - first, (ulong)TILE), mine = TEAM * 32 * ITEMS + LANE;
    copy_team_rows(item_t, pass->dst + first + mine, pass->src + first + mine, mine, count)
    if (PAIRS) copy_team_rows(value_t, pass->dst_values + first + mine, pass->src_values + first + mine, mine, count)
}

KERNEL algo_sort_small(JOB_PARAMETERS) {
    OPEN_JOB;
    local sorter_t sorter;
    for (uint number = 0; number < PASSES; number++) {
        const pass_t plan = plan_pass(job, number, (1u << PASSES) - 1);
        scatter_tile(job, &sorter, &plan, 0, true, 0, 0);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
}

// count_key returns the key's rank.
INLINE item_t count_key(const job_t *job, local uint *counts, item_t key) {
    atomic_inc(&counts[key_digit(job, key, job->pass)]);
    return key_rank(key, 0);
}

// Beside the span's row, this stores for each tile the counts of the span's earlier tiles.
KERNEL algo_sort_count(JOB_PARAMETERS) {
    OPEN_JOB;
    local uint counts[COLUMNS];
    const pass_t plan = pass_to_count(job);
    if (!plan.sorts) return;
    // Going backwards leaves in the cache the keys that the scatter wants first.
    const uint id = LOCAL_ID, row = get_num_groups(0) - GROUP_ID;
    for (uint c = id; c < COLUMNS; c += GROUP) counts[c] = 0;
    const item_t sample = key_rank(plan.src[0], 0);
    const bool unsorted = pass == 0 && finds_disorder(job, (row - 1) * span, min(row * span, n));
    item_t differ = 0;
    for (ulong first = (row - 1) * span; first < min(row * span, n); first += TILE) {
        global const item_t *src = plan.src + first + id;
        const uint count = min(n - first, (ulong)TILE);
        item_t keys[ITEMS];
        UNROLL for (uint j = 0; j < ITEMS; j++) keys[j] = count == TILE ? src[j * GROUP] : 0;
        BARRIER;
        for (uint d = id; d < DIGITS; d += GROUP) tile_counts[first / TILE * DIGITS + d] = counts[d];
        BARRIER;
        if (count == TILE) {
            UNROLL for (uint j = 0; j < ITEMS; j++) differ |= count_key(job, counts, keys[j]) ^ sample;
        } else {
            NO_UNROLL for (uint j = 0; j + id < count; j += GROUP) differ |= count_key(job, counts, src[j]) ^ sample;
        }
    }
    UNROLL for (uint b = 0; b < ITEM_SIZE; b++)
        if (pass == 0 && (uchar)(differ >> 8 * b)) atomic_inc(&counts[DIGITS + b]);
    if (unsorted) atomic_inc(&counts[UNSORTED]);
    BARRIER;
    for (uint c = id; c < COLUMNS; c += GROUP) table_row(job, row)[c] = counts[c];
}

KERNEL algo_sort_scatter(JOB_PARAMETERS) {
    OPEN_JOB;
    local sorter_t sorter;
    const pass_t plan = plan_pass(job, pass, differing_bytes(job));
    const ulong first = (ulong)GROUP_ID * TILE;
    if (plan.copies) copy_tile(job, &plan, first);
    if (!plan.sorts) return;
    const uint row = 1 + GROUP_ID / (uint)(span / TILE);
    index_t overall[KEPT], earlier[KEPT];
    UNROLL for (uint k = 0; k < KEPT; k++) {
        overall[k] = table_row(job, 0)[MY_DIGIT(k)];
        earlier[k] = table_row(job, row)[MY_DIGIT(k)] + tile_counts[(ulong)GROUP_ID * DIGITS + MY_DIGIT(k)];
    }
    scatter_tile(job, &sorter, &plan, first, false, overall, earlier);
}

// Each group takes two columns. It replaces their counts with the sums of those above, and stores their totals.
KERNEL algo_sort_offsets(JOB_PARAMETERS) {
    OPEN_JOB;
    local slot_t scratch[SCAN_SCRATCH];
    const uint spans = (n + span - 1) / span, each = (spans + GROUP - 1) / GROUP;
    const uint first = LOCAL_ID * each, end = min(first + each, spans);
    global total_t *totals = (global total_t *)table + GROUP_ID, *counts = totals + COLUMNS / 2;
    total_t before, total = 0;
    for (uint s = first; s < end; s++) total += counts[s * (COLUMNS / 2)];
    total = group_scan(job, scratch, total, GROUP, &before);
    if (LOCAL_ID == 0) {
        *totals = total;
        before = 0;
    }
    for (uint s = first; s < end; s++) {
        const total_t count = counts[s * (COLUMNS / 2)];
        counts[s * (COLUMNS / 2)] = before;
        before += count;
    }
}
