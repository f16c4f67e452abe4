// A job is the arguments of one call, which helper functions get as one pointer.
//
// Before this file, the host defines the types item_t, value_t and index_t, the
// user's functions (source.go), and the shape and the variant of the work
// (program.go). The algorithm lists its own arguments in FIELDS. The user's follow
// them, and then the length n. With a GROUP of 1, a kernel has its CPU form.

#define AS_MEMBER(type, name) type name;
#define AS_PARAMETER(type, name) type name,
#define AS_VALUE(type, name) name,

typedef struct {
    FIELDS(AS_MEMBER) USER_FIELDS(AS_MEMBER) ulong n;
} job_t;

#define JOB_PARAMETERS FIELDS(AS_PARAMETER) USER_FIELDS(AS_PARAMETER) ulong n

// OPEN_JOB starts a kernel. Its test never holds, but keeps PoCL 7 from adding barriers
// to loops that it takes for uniform. With those, a group of one runs some code twice.
#define OPEN_JOB \
    if (GROUP == 1 && get_local_id(0) != 0) return; \
    const job_t job_value = {FIELDS(AS_VALUE) USER_FIELDS(AS_VALUE) n}; \
    const job_t *job = &job_value

#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void

// A tile is the elements that a work-group handles at once: ITEMS for each work-item.
#define TILE (GROUP * ITEMS)
#define LOCAL_ID ((uint)get_local_id(0))
#define GROUP_ID ((uint)get_group_id(0))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
