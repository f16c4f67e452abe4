// Integer arithmetic, with wrap-around, shifts and a remainder.
kernel void scramble(global uint *out, global const uint *in, uint seed)
{
	size_t i = get_global_id(0);
	uint h = (in[i] ^ seed) * 2654435761u;
	out[i] = (h ^ h >> 15) + in[i] % 7;
}

kernel void saxpy(global float *y, global const float *x, float a)
{
	size_t i = get_global_id(0);
	y[i] += a * x[i];
}

// One sum for each work-group, whose size is a power of two.
kernel void reduce(global int *sums, global const int *in, local int *partial, int n)
{
	int i = get_global_id(0), me = get_local_id(0);
	partial[me] = i < n ? in[i] : 0;
	for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
		barrier(CLK_LOCAL_MEM_FENCE);
		if (me < step)
			partial[me] += partial[me + step];
	}
	if (me == 0)
		sums[get_group_id(0)] = partial[0];
}
