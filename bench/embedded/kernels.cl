kernel void eight(global float *out, global const float *a, global const float *b, float s, float t, int i, int j, int k) {
	out[0] = s * a[0] + t * b[0] + i + j + k;
}

kernel void advance(global uint *x) { x[get_global_id(0)] += 1; }

// Each turn needs the one before, so the time is in proportion to their number.
kernel void spin(global uint *x, uint turns) {
	uint v = x[0];
	for (uint i = 0; i < turns; i++) v = (v ^ v >> 7) * 2654435761u + i;
	x[0] = v;
}
