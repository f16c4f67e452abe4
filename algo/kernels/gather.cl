// After a sort in which positions stood in for large values, this fetches the values.
// Each is some words of type value_t, and n counts all the words.

#define FIELDS(F) \
    F(global void *restrict, dst) F(global const void *restrict, src) F(global const index_t *restrict, positions) F(uint, words)
#include "job.h"

INLINE void visit(const job_t *job, ulong i) {
    const ulong element = i >> 32 ? i / job->words : (uint)i / job->words; // a short division is faster
    const ulong from = i + (job->positions[element] - element) * job->words;
    ((global value_t *)job->dst)[i] = ((global const value_t *)job->src)[from];
}

#include "each.h"
