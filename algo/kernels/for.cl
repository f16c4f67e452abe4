// For runs the user's statements.

#define FIELDS(F)
#include "job.h"

#define visit(job, i) user_expression(job, 0, i)
#include "each.h"
