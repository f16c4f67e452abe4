// A whole program in C: it runs the kernel "advance" of the source in argv[2] on
// the device named argv[1], and prints the result. It needs no OpenCL header.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef void *handle;
int clGetPlatformIDs(unsigned, handle *, unsigned *);
int clGetDeviceIDs(handle, uint64_t, unsigned, handle *, unsigned *);
int clGetDeviceInfo(handle, unsigned, size_t, void *, size_t *);
handle clCreateContext(void *, unsigned, handle *, void *, void *, int *);
handle clCreateCommandQueue(handle, handle, uint64_t, int *);
handle clCreateProgramWithSource(handle, unsigned, char **, size_t *, int *);
int clBuildProgram(handle, unsigned, handle *, const char *, void *, void *);
handle clCreateKernel(handle, const char *, int *);
handle clCreateBuffer(handle, uint64_t, size_t, void *, int *);
int clSetKernelArg(handle, unsigned, size_t, void *);
int clEnqueueNDRangeKernel(handle, handle, unsigned, size_t *, size_t *, size_t *, unsigned, handle *, handle *);
int clEnqueueReadBuffer(handle, handle, unsigned, size_t, size_t, void *, unsigned, handle *, handle *);

enum { MOST = 16, ALL_TYPES = 0xFFFFFFFF, DEVICE_NAME = 0x102B, COPY_HOST_PTR = 1 << 5 };

static handle find(const char *wanted) {
	handle platforms[MOST], devices[MOST];
	unsigned platform_count = 0, count;
	clGetPlatformIDs(MOST, platforms, &platform_count);
	for (unsigned p = 0; p < platform_count && p < MOST; p++) {
		if (clGetDeviceIDs(platforms[p], ALL_TYPES, MOST, devices, &count)) continue;
		for (unsigned d = 0; d < count && d < MOST; d++) {
			char name[256];
			if (!clGetDeviceInfo(devices[d], DEVICE_NAME, sizeof name, name, NULL) && strstr(name, wanted)) return devices[d];
		}
	}
	return NULL;
}

int main(int argc, char **argv) {
	handle device = find(argv[1]);
	if (!device) {
		puts("the system's OpenCL library does not list the device");
		return 1;
	}
	uint32_t x = 41;
	size_t items = 1;
	handle context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	handle queue = clCreateCommandQueue(context, device, 0, NULL);
	handle program = clCreateProgramWithSource(context, 1, &argv[2], NULL, NULL);
	if (clBuildProgram(program, 1, &device, "", NULL, NULL)) return 1;
	handle kernel = clCreateKernel(program, "advance", NULL);
	handle buffer = clCreateBuffer(context, COPY_HOST_PTR, sizeof x, &x, NULL);
	if (clSetKernelArg(kernel, 0, sizeof buffer, &buffer) ||
		clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL) ||
		clEnqueueReadBuffer(queue, buffer, 1, 0, sizeof x, &x, 0, NULL, NULL)) return 1;
	printf("%u\n", x);
	fflush(stdout);
	return 0;
}
