// Before a sort in which positions stand in for large values, this numbers them.

#define FIELDS(F) F(global index_t *, positions)
#include "job.h"

#define visit(job, i) (job)->positions[i] = i
#include "each.h"
