// Map stores the user's expression of each element.

#if DISTINCT
#define RESTRICT restrict
#else
#define RESTRICT
#endif

#define FIELDS(F) F(global value_t *RESTRICT, dst) F(global const item_t *RESTRICT, src)
#include "job.h"

#define visit(job, i) (job)->dst[i] = user_expression(job, (job)->src[i], i)
#include "each.h"
