// Reduce combines the elements of a buffer, and MapReduce the values of an expression.

#ifdef user_expression
#define FIELDS(F) F(global value_t *, totals) F(global const value_t *, earlier) F(ulong, chunk)
#define item_total user_expression
#else
#define FIELDS(F) F(global value_t *, totals) F(global const value_t *, earlier) F(ulong, chunk) F(global const item_t *, src)
#define item_total(job, item, i) (item)
#endif
#include "job.h"

typedef value_t total_t;
#define combine_totals user_operator
#include "reduce.h"
