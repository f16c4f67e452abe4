// The CPU form of sort.cl: each work-item goes through a span by itself.

// count_digits fills a row of the table.
INLINE void count_digits(const job_t *job, const pass_t *pass, ulong first, ulong end, index_t *row) {
    // With one set of counters, a run of equal digits would wait for each store.
    index_t counts[4][DIGITS];
    for (uint d = 0; d < DIGITS; d++) counts[0][d] = counts[1][d] = counts[2][d] = counts[3][d] = 0;
    const item_t sample = key_rank(pass->src[0], 0);
    item_t differ = 0;
    for (; first + 4 <= end; first += 4) {
        UNROLL for (uint j = 0; j < 4; j++) {
            const item_t key = pass->src[first + j];
            counts[j][key_digit(job, key, pass->number)]++;
            differ |= key_rank(key, 0) ^ sample;
        }
    }
    for (; first < end; first++) {
        counts[0][key_digit(job, pass->src[first], pass->number)]++;
        differ |= key_rank(pass->src[first], 0) ^ sample;
    }
    for (uint d = 0; d < DIGITS; d++) row[d] = counts[0][d] + counts[1][d] + counts[2][d] + counts[3][d];
    for (uint b = 0; b < 8; b++) row[DIGITS + b] = (uchar)((ulong)differ >> 8 * b) != 0;
}

// Writing to 256 places at once thrashes the cache and the TLB. So the keys of each
// digit collect in a batch, which is written when it is full.
#define BATCH ITEMS
typedef struct {
    item_t keys[DIGITS * BATCH];
    value_t values[PAIRS ? DIGITS * BATCH : 1];
} batches_t;

INLINE void write_batch(const job_t *job, const pass_t *pass, const batches_t *batches, uint digit, uint count, ulong to) {
    if (to + count > job->n) return; // only if the keys have changed since they were counted
    for (uint j = 0; j < count; j++) pass->dst[to + j] = batches->keys[digit * BATCH + j];
    if (PAIRS)
        for (uint j = 0; j < count; j++) pass->dst_values[to + j] = batches->values[digit * BATCH + j];
}

// scatter_range moves keys to places, which has the next free place in dst for each digit.
INLINE void scatter_range(const job_t *job, const pass_t *pass, ulong first, ulong end, index_t *places) {
    batches_t batches;
    uint next[DIGITS];
    for (uint d = 0; d < DIGITS; d++) next[d] = d * BATCH;
    for (ulong i = first; i < end; i++) {
        const item_t key = pass->src[i];
        const uint digit = key_digit(job, key, pass->number), slot = next[digit]++;
        batches.keys[slot] = key;
        if (PAIRS) batches.values[slot] = pass->src_values[i];
        if ((slot + 1) % BATCH == 0) {
            write_batch(job, pass, &batches, digit, BATCH, places[digit]);
            places[digit] += BATCH;
            next[digit] -= BATCH;
        }
    }
    for (uint d = 0; d < DIGITS; d++) write_batch(job, pass, &batches, d, next[d] % BATCH, places[d]);
}

INLINE void copy_range(const pass_t *pass, ulong first, ulong end) {
    for (ulong i = first; i < end; i++) pass->dst[i] = pass->src[i];
    if (PAIRS)
        for (ulong i = first; i < end; i++) pass->dst_values[i] = pass->src_values[i];
}

KERNEL algo_sort_small(JOB_PARAMETERS) {
    OPEN_JOB;
    if (!finds_disorder(job, 0, n)) return;
    uint sorting = 3;
    for (uint number = 0; number < PASSES; number++) {
        index_t row[COLUMNS];
        pass_t plan = plan_pass(job, number, sorting);
        if (plan.sorts) count_digits(job, &plan, 0, n, row);
        if (number == 0) {
            sorting = 0;
            for (uint b = 0; b < ITEM_SIZE; b++) sorting |= row[DIGITS + b] << b;
            plan = plan_pass(job, number, sorting);
        }
        if (plan.copies) copy_range(&plan, 0, n);
        if (!plan.sorts) continue;
        for (index_t d = 0, sum = 0; d < DIGITS; d++) {
            sum += row[d];
            row[d] = sum - row[d];
        }
        scatter_range(job, &plan, 0, n, row);
    }
}

KERNEL algo_sort_count(JOB_PARAMETERS) {
    OPEN_JOB;
    const pass_t plan = pass_to_count(job);
    if (!plan.sorts) return;
    const ulong first = GROUP_ID * span, end = min(first + span, n);
    index_t row[COLUMNS];
    for (uint c = UNSORTED; c < COLUMNS; c++) row[c] = 0;
    row[UNSORTED] = pass == 0 && finds_disorder(job, first, end);
    count_digits(job, &plan, first, end, row);
    for (uint c = 0; c < COLUMNS; c++) table_row(job, 1 + GROUP_ID)[c] = row[c];
}

KERNEL algo_sort_scatter(JOB_PARAMETERS) {
    OPEN_JOB;
    const pass_t plan = plan_pass(job, pass, differing_bytes(job));
    const ulong first = GROUP_ID * span, end = min(first + span, n);
    if (plan.copies) copy_range(&plan, first, end);
    if (!plan.sorts) return;
    index_t places[DIGITS];
    for (index_t d = 0, sum = 0; d < DIGITS; d++) {
        places[d] = sum + table_row(job, 1 + GROUP_ID)[d];
        sum += table_row(job, 0)[d];
    }
    scatter_range(job, &plan, first, end, places);
}

// One work-item replaces each column's counts with the sums of those above, and stores its total.
KERNEL algo_sort_offsets(JOB_PARAMETERS) {
    OPEN_JOB;
    global index_t *totals = table_row(job, 0);
    const uint columns = pass ? DIGITS : COLUMNS;
    for (uint c = 0; c < columns; c++) totals[c] = 0;
    for (uint row = 1; (row - 1) * span < n; row++) {
        for (uint c = 0; c < columns; c++) {
            const index_t count = table_row(job, row)[c];
            table_row(job, row)[c] = totals[c];
            totals[c] += count;
        }
    }
}
