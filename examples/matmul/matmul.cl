// c = a * b, where a is m by k and b is k by n, both stored by rows.
//
// A work-group has TILE by TILE work-items, and each of those computes EACH by
// EACH elements of c. The group walks along a and down b, TILE elements at a
// time, so that each element that it fetches is used TILE * EACH times.
#define SIDE (TILE * EACH)

kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void matmul(global float *c, global const float *a, global const float *b, int m, int k, int n) {
    local float a_tile[SIDE][TILE], b_tile[TILE][SIDE];
    int x = get_local_id(0), left = get_group_id(0) * SIDE;
    int y = get_local_id(1), top = get_group_id(1) * SIDE;

    float sum[EACH][EACH] = {{0}};
    for (int start = 0; start < k; start += TILE) {
        // Work-items past the edge load zeros: all must reach the barriers.
        for (int i = 0; i < EACH; i++) {
            int row = y + i * TILE, col = x + i * TILE;
            a_tile[row][x] = top + row < m && start + x < k ? a[(top + row) * k + start + x] : 0;
            b_tile[y][col] = left + col < n && start + y < k ? b[(start + y) * n + left + col] : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int t = 0; t < TILE; t++)
            for (int i = 0; i < EACH; i++)
                for (int j = 0; j < EACH; j++)
                    sum[i][j] += a_tile[y * EACH + i][t] * b_tile[t][x * EACH + j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < EACH; i++)
        for (int j = 0; j < EACH; j++) {
            int row = top + y * EACH + i, col = left + x * EACH + j;
            if (row < m && col < n)
                c[row * n + col] = sum[i][j];
        }
}
