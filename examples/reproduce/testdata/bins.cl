#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define GROUP 256

// Counts the points that lie within each bin's bounds, both ends included.
// bounds holds a lower and an upper bound for each bin. Run it as one work-group.
kernel void count_bins(int num_points, int num_bins,
                       global const double *points, global const double *bounds, global int *counts) {
	local int partial[GROUP];
	int me = get_local_id(0);

	for (int bin = 0; bin < num_bins; bin++) {
		int found = 0;
		for (int i = me; i < num_points; i += GROUP)
			found += bounds[2 * bin] <= points[i] && points[i] <= bounds[2 * bin + 1];
		partial[me] = found;
		barrier(CLK_LOCAL_MEM_FENCE);

		for (int step = GROUP / 2; step > 0; step /= 2) {
			if (me < step)
				partial[me] += partial[me + step];
			barrier(CLK_LOCAL_MEM_FENCE);
		}
		if (me == 0)
			counts[bin] = partial[0];
	}
}
