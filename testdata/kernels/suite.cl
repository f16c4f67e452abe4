// The kernels of the shared suite. Each has a twin in Go for the fake driver.

kernel void saxpy(global float *y, global const float *x, float a, int n) {
    int i = get_global_id(0);
    if (i < n)
        y[i] += a * x[i];
}

kernel void add(global int *v, int amount) { v[get_global_id(0)] += amount; }

// Writes 1 + x + 100y + 10000z to a packed array, whatever the offset.
kernel void coordinates(global int *out) {
    size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    size_t row = (z - get_global_offset(2)) * get_global_size(1) + y - get_global_offset(1);
    out[row * get_global_size(0) + x - get_global_offset(0)] = 1 + x + 100 * y + 10000 * z;
}

kernel void group_sums(global int *sums, global const int *in, local int *scratch) {
    size_t me = get_local_id(0);
    scratch[me] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me == 0) {
        int sum = 0;
        for (size_t i = 0; i < get_local_size(0); i++)
            sum += scratch[i];
        sums[get_group_id(0)] = sum;
    }
}

kernel void numbers(global long *out, char c, uchar uc, short s, ushort us, int i, uint ui, long l, ulong ul, float f) {
    out[0] = c, out[1] = uc, out[2] = s, out[3] = us, out[4] = i;
    out[5] = ui, out[6] = l, out[7] = ul, out[8] = f * 4;
}

kernel void shift(global float4 *points, float3 by, int2 scale) {
    points[get_global_id(0)].xyz += by * (float)(scale.x + scale.y);
}

kernel void is_null(global int *out, global const int *maybe) { out[0] = maybe == 0 ? 1 : 2; }

__attribute__((reqd_work_group_size(4, 1, 1)))
kernel void in_fours(global int *out) { out[get_global_id(0)] = get_local_size(0); }
