// What the work-items of a group do together. Each primitive has a portable body
// in OpenCL C 1.2, which relies on barriers and atomics alone, and a faster one
// in inline PTX. All the work-items of a group must reach each call.
//
// The algorithm defines total_t and combine_totals, which must be associative.

// A team is 32 work-items with consecutive IDs. With PTX it is a warp.
#define TEAMS (GROUP / 32)
#define TEAM (LOCAL_ID / 32)
#define LANE (LOCAL_ID % 32)

#define TOTAL_WORDS ((sizeof(total_t) + 3) / 4)
typedef union {
    uint words[TOTAL_WORDS];
    total_t total;
} total_words_t;

// A slot holds a total in local memory. rusticl garbles a struct there that is not in whole words.
typedef struct __attribute__((aligned(4))) {
    total_t total;
} slot_t;

// no_total is a placeholder for a work-item that has no data. It is never combined.
INLINE total_t no_total(void) {
    total_words_t zeros;
    UNROLL for (uint w = 0; w < TOTAL_WORDS; w++) zeros.words[w] = 0;
    return zeros.total;
}

#if PTX

#define TEAM_BARRIER __asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory")
#define SCAN_SCRATCH TEAMS

// from_lane returns the value that another work-item of the team has.
INLINE total_t from_lane(total_t value, uint lane) {
    total_words_t v;
    v.total = no_total();
    v.total = value;
    UNROLL for (uint w = 0; w < TOTAL_WORDS; w++) {
        uint word;
        __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, 0xffffffff;" : "=r"(word) : "r"(v.words[w]), "r"(lane));
        v.words[w] = word;
    }
    return v.total;
}

// team_scan is an inclusive scan over the first width lanes, of those that are valid.
INLINE total_t team_scan(const job_t *job, total_t value, bool valid, const uint width) {
    UNROLL for (uint step = 1; step < width; step *= 2) {
        total_t left = from_lane(value, LANE - step);
        if (valid && LANE >= step) value = combine_totals(job, left, value);
    }
    return value;
}

#else

#define TEAM_BARRIER BARRIER
#define SCAN_SCRATCH (2 * GROUP)

#endif

// group_scan combines the values of the first count work-items in order, as a
// balanced tree, and returns the result to all. Work-items 1 to count-1 also get
// the combination of the values before their own. scratch has SCAN_SCRATCH elements.
INLINE total_t group_scan(const job_t *job, local slot_t *scratch, total_t value, uint count, total_t *before) {
    const uint id = LOCAL_ID;
#if PTX
    value = team_scan(job, value, id < count, 32);
    if (id == min(id | 31, count - 1)) scratch[TEAM].total = value;
    *before = from_lane(value, LANE - 1);
    BARRIER;
    const uint last = (count - 1) / 32;
    const total_t teams = team_scan(job, scratch[min(LANE, last)].total, LANE <= last, TEAMS);
    const total_t earlier = from_lane(teams, TEAM - 1), all = from_lane(teams, last);
    if (id >= 32 && id < count) *before = LANE ? combine_totals(job, earlier, *before) : earlier;
#else
    uint side = 0;
    scratch[id].total = value;
    BARRIER;
    for (uint step = 1; step < GROUP; step *= 2) {
        if (id >= step && id < count) value = combine_totals(job, scratch[side + id - step].total, value);
        side = GROUP - side;
        scratch[side + id].total = value;
        BARRIER;
    }
    *before = scratch[side + max(id, 1u) - 1].total;
    const total_t all = scratch[side + count - 1].total;
#endif
    BARRIER;
    return all;
}

// team_match returns the lanes of the team that have the same byte, as a mask.
// The portable body needs 256 zeros for each team, and leaves one of them set:
// after a TEAM_BARRIER, one of the matching lanes must call team_unmatch.
#if PTX
#define MATCH_SCRATCH 1

INLINE uint team_match(local uint *scratch, uint byte) {
    uint agree[8];
    UNROLL for (uint bit = 0; bit < 8; bit++)
        __asm__ volatile("{ .reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0;"
                         "  vote.sync.ballot.b32 %0, p, 0xffffffff; @!p not.b32 %0, %0; }"
                         : "=r"(agree[bit]) : "r"(byte), "r"(1u << bit));
    uint same = agree[0] & agree[1];
    UNROLL for (uint bit = 2; bit < 8; bit += 2) // a three-way and, which the compiler does not find
        __asm__("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(same) : "r"(agree[bit]), "r"(agree[bit + 1]));
    return same;
}

INLINE void team_unmatch(local uint *scratch, uint byte) {}
#else
#define MATCH_SCRATCH (TEAMS * 256)

INLINE uint team_match(local uint *scratch, uint byte) {
    atomic_or(&scratch[TEAM * 256 + byte], 1u << LANE);
    TEAM_BARRIER;
    return scratch[TEAM * 256 + byte];
}

INLINE void team_unmatch(local uint *scratch, uint byte) { scratch[TEAM * 256 + byte] = 0; }
#endif

// post_word and peek_word pass 32 bits to other groups through a slot that starts
// as zero. The data and the mark of its presence are in one atomic word, since
// OpenCL 1.2 keeps no order between two words. peek_word reports whether it is there.
#if PTX
INLINE void post_word(volatile global ulong *slot, uint word) { *slot = upsample(1u, word); }

INLINE bool peek_word(volatile global ulong *slot, uint *word) {
    const ulong seen = *slot;
    *word = (uint)seen;
    return seen >> 32;
}

// DEVICE_FENCE orders a work-item's accesses as other groups see them.
#define DEVICE_FENCE __asm__ volatile("membar.gl;" ::: "memory")
#else
INLINE void post_word(volatile global ulong *slot, uint word) {
    volatile global uint *halves = (volatile global uint *)slot;
    atomic_xchg(&halves[0], 0x10000 | (word & 0xffff));
    atomic_xchg(&halves[1], 0x10000 | word >> 16);
}

INLINE bool peek_word(volatile global ulong *slot, uint *word) {
    volatile global uint *halves = (volatile global uint *)slot;
    const uint low = atomic_or(&halves[0], 0), high = atomic_or(&halves[1], 0);
    *word = (low & 0xffff) | high << 16;
    return (low & high) >> 16;
}

// There is no portable fence, so the host avoids the case that needs one.
#define DEVICE_FENCE
#endif
