// Each pair does the same work: as the README writes it, and with a guard for a range that is rounded up.
kernel void add(global float *a, global const float *b) { a[get_global_id(0)] += b[get_global_id(0)]; }

kernel void add_guarded(global float *a, global const float *b, int n) {
	size_t i = get_global_id(0);
	if (i < n) a[i] += b[i];
}

kernel void add_2d(global float *a, global const float *b, int width) {
	size_t i = get_global_id(1) * width + get_global_id(0);
	a[i] += b[i];
}
