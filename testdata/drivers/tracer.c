// Wraps clFinish, and with -DWHOLE clGetPlatformIDs too. It is for preloading,
// and is not linked against an OpenCL library.
#define _GNU_SOURCE
#include <dlfcn.h>

int clFinish(void *queue) { return 100 + ((int (*)(void *))dlsym(RTLD_NEXT, "clFinish"))(queue); }

#ifdef WHOLE
int clGetPlatformIDs(unsigned n, void **out, unsigned *count) {
	return ((int (*)(unsigned, void **, unsigned *))dlsym(RTLD_NEXT, "clGetPlatformIDs"))(n, out, count);
}
#endif
