// Built once for each SCALAR and WIDTH. VECTOR is the type that has both.
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

SCALAR lane_sum(VECTOR v) {
	union { VECTOR whole; SCALAR lanes[WIDTH]; } u = {v};
	SCALAR sum = 0;
	for (int i = 0; i < WIDTH; i++) sum += u.lanes[i];
	return sum;
}

#define TIMES4(step) step; step; step; step
#define TIMES16(step) TIMES4(TIMES4(step))

// Each item adds up 16 vectors, and neighbouring items read neighbouring ones.
kernel void gather(global SCALAR *out, global const VECTOR *in) {
	int stride = get_local_size(0), at = get_group_id(0) * stride * 16 + get_local_id(0);
	VECTOR sum = 0;
	TIMES16(sum += in[at]; at += stride);
	out[get_global_id(0)] = lane_sum(sum);
}

// Each item does 2048 multiply-adds. The compiler cannot know that in holds
// ones, and so cannot shorten the chain or merge its lanes or items.
kernel void multiply_add(global SCALAR *out, global const VECTOR *in) {
	VECTOR one = in[0], x = in[get_local_id(0)] - one;
	for (int i = 0; i < 2048 / 16 / WIDTH; i++) { TIMES16(x = mad(x, one, one)); }
	out[get_global_id(0)] = lane_sum(x);
}

kernel void idle(global SCALAR *out) { out[0] = 0; }
