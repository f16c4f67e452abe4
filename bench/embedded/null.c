// An OpenCL library that does nothing, so that only the caller's cost is left. It
// describes one GPU and the kernel "eight" of kernels.cl, and needs no OpenCL header.
#include <stdint.h>
#include <string.h>

typedef void *handle;

static handle fresh(int *status) {
	static uintptr_t last;
	if (status) *status = 0;
	return (handle)__atomic_add_fetch(&last, 64, __ATOMIC_RELAXED);
}

static char platform, device, context, event;

static int answer(const void *value, size_t length, size_t size, void *out, size_t *out_size) {
	if (out && size < length) return -30;
	if (out) memcpy(out, value, length);
	if (out_size) *out_size = length;
	return 0;
}

#define QUERY unsigned query, size_t size, void *out, size_t *out_size
#define TEXT(s) return answer(s, strlen(s) + 1, size, out, out_size)
#define VALUE(type, ...) return answer((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), size, out, out_size)

static int list(handle only, handle *out, unsigned *count) {
	if (out) *out = only;
	if (count) *count = 1;
	return 0;
}

int clGetPlatformIDs(unsigned n, handle *out, unsigned *count) { return list(&platform, out, count); }
int clGetDeviceIDs(handle p, uint64_t type, unsigned n, handle *out, unsigned *count) { return list(&device, out, count); }

int clGetPlatformInfo(handle p, QUERY) {
	switch (query) {
	case 0x0901: TEXT("OpenCL 1.2 null"); // version
	case 0x0904: TEXT("");                // extensions
	}
	TEXT("do-nothing driver");
}

int clGetDeviceInfo(handle d, QUERY) {
	switch (query) {
	case 0x1000: VALUE(uint64_t, 4);                        // type
	case 0x1002: case 0x1035: VALUE(unsigned, 1);           // compute units, unified memory
	case 0x1003: VALUE(unsigned, 3);                        // dimensions
	case 0x1004: VALUE(size_t, 1024);                       // work-group size
	case 0x1005: VALUE(size_t, 1024, 1024, 1024);           // work-item sizes
	case 0x100D: VALUE(unsigned, 64);                       // address bits
	case 0x1010: case 0x101F: VALUE(uint64_t, 4ull << 30);  // largest allocation, memory
	case 0x1017: VALUE(size_t, 1024);                       // size of the arguments
	case 0x1019: VALUE(unsigned, 1024);                     // alignment
	case 0x1023: VALUE(uint64_t, 1 << 16);                  // local memory
	case 0x1027: case 0x1028: VALUE(unsigned, 1);           // available, has a compiler
	case 0x102B: case 0x102C: case 0x102D: TEXT("null");    // name, vendor, driver version
	case 0x102F: TEXT("OpenCL 1.2 null");                   // version
	case 0x1030: TEXT("");                                  // extensions
	case 0x1031: VALUE(handle, &platform);                  // platform
	case 0x103D: TEXT("OpenCL C 1.2");                      // language version
	}
	return -30;
}

int clGetContextInfo(handle c, QUERY) { VALUE(handle, &device); } // devices

int clGetCommandQueueInfo(handle q, QUERY) { VALUE(handle, &context); } // context

int clGetProgramInfo(handle p, QUERY) {
	switch (query) {
	case 0x1161: VALUE(handle, &context); // context
	case 0x1162: VALUE(unsigned, 1);     // number of devices
	case 0x1163: VALUE(handle, &device); // devices
	case 0x1165: VALUE(size_t, 0);       // binary sizes
	case 0x1167: VALUE(size_t, 1);       // number of kernels
	case 0x1168: TEXT("eight");          // kernel names
	}
	return -30;
}

int clGetProgramBuildInfo(handle p, handle d, QUERY) {
	if (query == 0x1181) VALUE(int, 0); // status
	TEXT("");
}

int clGetKernelInfo(handle k, QUERY) {
	switch (query) {
	case 0x1190: TEXT("eight");      // name
	case 0x1191: VALUE(unsigned, 8); // number of arguments
	case 0x1193: VALUE(handle, &context); // context
	}
	return -30;
}

int clGetKernelArgInfo(handle k, unsigned i, QUERY) {
	static const char *names[] = {"out", "a", "b", "s", "t", "i", "j", "k"};
	switch (query) {
	case 0x1196: VALUE(unsigned, i < 3 ? 0x119B : 0x119E);         // global or private
	case 0x1197: VALUE(unsigned, 0x11A3);                          // no access qualifier
	case 0x1198: TEXT((i < 3 ? "float*" : i < 5 ? "float" : "int")); // type
	case 0x1199: VALUE(uint64_t, i == 1 || i == 2);                // const
	case 0x119A: TEXT(names[i]);
	}
	return -30;
}

int clGetKernelWorkGroupInfo(handle k, handle d, QUERY) {
	switch (query) {
	case 0x11B0: case 0x11B3: VALUE(size_t, 1024); // largest group, preferred multiple
	case 0x11B1: VALUE(size_t, 0, 0, 0);           // required size
	}
	VALUE(uint64_t, 0);
}

int clGetEventInfo(handle e, QUERY) { VALUE(int, 0); } // complete
int clGetEventProfilingInfo(handle e, QUERY) { VALUE(uint64_t, query); } // times that rise

handle clCreateContext(void *properties, unsigned n, handle *devices, void *notify, void *data, int *status) { return fresh(status); }
handle clCreateCommandQueue(handle c, handle d, uint64_t properties, int *status) { return fresh(status); }
handle clCreateBuffer(handle c, uint64_t flags, size_t size, void *host, int *status) { return fresh(status); }
handle clCreateProgramWithSource(handle c, unsigned n, char **text, size_t *lengths, int *status) { return fresh(status); }
handle clCreateKernel(handle p, const char *name, int *status) { return fresh(status); }
int clCreateKernelsInProgram(handle p, unsigned n, handle *out, unsigned *count) { return list(fresh(NULL), out, count); }

#define COMMAND(name, ...) \
	int name(handle queue, ##__VA_ARGS__, unsigned n, handle *wait, handle *done) { return list(&event, done, NULL); }

COMMAND(clEnqueueNDRangeKernel, handle k, unsigned dimensions, size_t *offset, size_t *global, size_t *local)
COMMAND(clEnqueueReadBuffer, handle m, unsigned blocking, size_t offset, size_t size, void *host)
COMMAND(clEnqueueWriteBuffer, handle m, unsigned blocking, size_t offset, size_t size, void *host)
COMMAND(clEnqueueFillBuffer, handle m, void *pattern, size_t pattern_size, size_t offset, size_t size)
COMMAND(clEnqueueMarkerWithWaitList)
COMMAND(clEnqueueBarrierWithWaitList)

#define SUCCEED(name) int name() { return 0; }
#define COUNTED(kind) SUCCEED(clRetain##kind) SUCCEED(clRelease##kind)

SUCCEED(clSetKernelArg) SUCCEED(clBuildProgram) SUCCEED(clFlush) SUCCEED(clFinish) SUCCEED(clWaitForEvents)
COUNTED(Device) COUNTED(Context) COUNTED(CommandQueue) COUNTED(MemObject) COUNTED(Program) COUNTED(Kernel) COUNTED(Event)
