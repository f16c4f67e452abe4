// A tiny installable driver with one platform and one GPU, both called NAME.
//
//   -DNAME='"text"'  required
//   -DVERSION=...    the platform's version string
//   -DSLOTS=n        the dispatch table's length; an unmapped page follows it
//   -DICD2           a cl_khr_icd 2.0 driver with nothing in its table
//   -DDEVICES=0      no device
//   -DON_START=code  runs when the platforms are listed
//   -DSVM_ALLOC=name a function without parameters that serves as clSVMAlloc
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef VERSION
#define VERSION "OpenCL 3.0 test"
#endif
#ifndef SLOTS
#define SLOTS 149
#endif
#ifndef DEVICES
#define DEVICES 1
#endif
#ifndef ON_START
#define ON_START
#endif
#ifdef SVM_ALLOC
void *SVM_ALLOC(void);
#endif

static struct { void **table, *data; } platform, device;

static int answer(const void *value, size_t length, size_t size, void *out, size_t *out_size) {
	if (out && size < length) return -30;
	if (out) memcpy(out, value, length);
	if (out_size) *out_size = length;
	return 0;
}

static int platform_info(void *p, unsigned query, size_t size, void *out, size_t *out_size) {
	const char *text = query == 0x901 ? VERSION : query == 0x904 ? "cl_khr_icd" : query == 0x920 ? "TEST" : NAME;
	return answer(text, strlen(text) + 1, size, out, out_size);
}

static int device_ids(void *p, uint64_t type, unsigned n, void **out, unsigned *count) {
	if (!DEVICES || !(type & 4)) return -1;
	if (out) *out = &device;
	if (count) *count = 1;
	return 0;
}

static int device_info(void *d, unsigned query, size_t size, void *out, size_t *out_size) {
	uint64_t gpu = 4;
	if (query == 0x1000) return answer(&gpu, sizeof gpu, size, out, out_size);
	return query == 0x102B ? answer(NAME, sizeof NAME, size, out, out_size) : -30;
}

static int finish(void *queue) { return 47; }

static void *lookup(void *p, const char *name) {
	if (!strcmp(name, "clGetPlatformInfo")) return platform_info;
	if (!strcmp(name, "clGetDeviceIDs")) return device_ids;
	if (!strcmp(name, "clFinish")) return finish;
	return NULL;
}

static int platform_ids(unsigned n, void **out, unsigned *count) {
	ON_START;
	if (!platform.table) {
		long page = sysconf(_SC_PAGESIZE);
		char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		mprotect(pages + page, page, PROT_NONE);
		void **table = platform.table = device.table = (void **)(pages + page) - SLOTS;
#ifdef ICD2
		table[0] = table[31] = (void *)(uintptr_t)0x4F50454E434C3331;
#else
		table[1] = platform_info, table[2] = device_ids, table[3] = device_info, table[47] = finish;
#endif
#ifdef SVM_ALLOC
		table[126] = SVM_ALLOC;
#endif
	}
	if (out) *out = &platform;
	if (count) *count = 1;
	return 0;
}

void *clGetExtensionFunctionAddress(const char *name) {
	if (!strcmp(name, "clIcdGetPlatformIDsKHR")) return platform_ids;
	if (!strcmp(name, "clIcdGetFunctionAddressForPlatformKHR")) return lookup;
	return lookup(NULL, name);
}
