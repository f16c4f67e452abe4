// Histogram adds each group's chunk to counts, which start as zeros. A count is
// one 32-bit word or two. If the bins fit in local memory, a group counts there first.

#define FIELDS(F) F(uint, staged) F(global void *, counts) F(global const item_t *, src) F(ulong, bins) F(ulong, chunk)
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

INLINE void count_item(const job_t *job, local uint *stage, item_t item, ulong i) {
    // The test as a float drops NaNs, and fractions below zero, which would round to bin 0.
    const float rough = user_expression_as_float(job, item, i);
    if (!(rough >= 0 && rough < 0x1p62f)) return;
    const ulong bin = user_expression(job, item, i);
    if (bin >= job->bins) return;
    if (!job->staged) add_count(job, bin, 1);
    else if (GROUP == 1) stage[bin]++;
    else atomic_inc(&stage[bin]);
}

KERNEL NAME(local uint *stage, JOB_PARAMETERS) {
    OPEN_JOB;
    for (uint bin = LOCAL_ID; bin < staged; bin += GROUP) stage[bin] = 0;
    BARRIER;
    const ulong end = min((GROUP_ID + 1) * chunk, n);
    ulong i = GROUP_ID * chunk + LOCAL_ID;
    for (; i + (ITEMS - 1) * GROUP < end; i += TILE) {
        item_t items[ITEMS];
        UNROLL for (uint j = 0; j < ITEMS; j++) items[j] = src[i + j * GROUP];
        UNROLL for (uint j = 0; j < ITEMS; j++) count_item(job, stage, items[j], i + j * GROUP);
    }
    for (; i < end; i += GROUP) count_item(job, stage, src[i], i);
    BARRIER;
    for (uint bin = LOCAL_ID; bin < staged; bin += GROUP)
        if (stage[bin]) add_count(job, bin, stage[bin]);
}
