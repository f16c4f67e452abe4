// c = a * b, where a is m by k and b is k by n, both stored by rows.
//
// A work-group computes one TILE by TILE square of c. It walks along a and down
// b a tile at a time, so that each element fetched is used TILE times.
kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void matmul(global float *c, global const float *a, global const float *b, int m, int k, int n) {
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int col = get_global_id(0), x = get_local_id(0);
    int row = get_global_id(1), y = get_local_id(1);

    float sum = 0;
    for (int start = 0; start < k; start += TILE) {
        // Work-items past the edge load zeros: all must reach the barriers.
        a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
        b_tile[y][x] = col < n && start + y < k ? b[(start + y) * n + col] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < TILE; i++)
            sum += a_tile[y][i] * b_tile[i][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < m && col < n)
        c[row * n + col] = sum;
}
