// Histogram adds each group's chunk to counts, which start as zeros. A count is one
// 32-bit word or two. A group counts in its slots in local memory first. If there are
// more bins than slots, a slot belongs to the first bin that hashes to it, which takes
// the commonest bins away from the contention in global memory.

#define FIELDS(F) F(uint, slots) F(global void *, counts) F(global const item_t *, src) F(ulong, bins) F(ulong, chunk)
#include "job.h"

// add_count needs no 64-bit atomics: whoever overflows the low word carries.
INLINE void add_count(const job_t *job, ulong bin, uint more) {
    global uint *count = (global uint *)((global value_t *)job->counts + bin);
#ifdef __ENDIAN_LITTLE__
    const uint low = 0, high = 1;
#else
    const uint low = sizeof(value_t) / 8, high = 0;
#endif
    const uint old = atomic_add(count + low, more);
    if (sizeof(value_t) == 8 && old + more < old) atomic_inc(count + high);
}

// A stage has the slots' counts and then, if they are hashed, their bins plus one.
#define HASHED(job) ((job)->bins > (job)->slots)

INLINE void count_item(const job_t *job, local uint *stage, item_t item, ulong i) {
    // The test as a float drops NaNs, and fractions below zero, which would round to bin 0.
    const float rough = user_expression_as_float(job, item, i);
    if (!(rough >= 0 && rough < 0x1p62f)) return;
    const ulong bin = user_expression(job, item, i);
    if (bin >= job->bins) return;
    uint slot = bin;
    if (HASHED(job)) {
        const uint claim = bin < UINT_MAX ? slot + 1 : 0;
        slot = ((ulong)(slot * 0x9E3779B9u) * job->slots) >> 32;
        local uint *owner = stage + job->slots + slot;
        if (GROUP == 1 && *owner == 0) *owner = claim;
        const uint found = GROUP == 1 ? *owner : atomic_cmpxchg(owner, 0, claim);
        if (claim == 0 || (found != 0 && found != claim)) {
            add_count(job, bin, 1);
            return;
        }
    }
    if (GROUP == 1) stage[slot]++;
    else atomic_inc(&stage[slot]);
}

KERNEL NAME(local uint *stage, JOB_PARAMETERS) {
    OPEN_JOB;
    for (uint word = LOCAL_ID; word < (HASHED(job) ? 2 * slots : slots); word += GROUP) stage[word] = 0;
    if (GROUP > 1) BARRIER;
    const ulong end = min((GROUP_ID + 1) * chunk, n);
    ulong i = GROUP_ID * chunk + LOCAL_ID;
    for (; i + (ITEMS - 1) * GROUP < end; i += TILE) {
        item_t items[ITEMS];
        UNROLL for (uint j = 0; j < ITEMS; j++) items[j] = src[i + j * GROUP];
        UNROLL for (uint j = 0; j < ITEMS; j++) count_item(job, stage, items[j], i + j * GROUP);
    }
    NO_UNROLL for (; i < end; i += GROUP) count_item(job, stage, src[i], i);
    if (GROUP > 1) BARRIER;
    for (uint slot = LOCAL_ID; slot < slots; slot += GROUP)
        if (stage[slot]) add_count(job, HASHED(job) ? stage[slots + slot] - 1 : slot, stage[slot]);
}
