// A tiny ICD loader. It loads the drivers in TEST_LOADER_DRIVERS and no others.
#include <dirent.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define SLOT(object, n) ((*(void ***)(object))[n])

int clGetPlatformIDs(unsigned n, void **out, unsigned *count) {
	closedir(opendir("/")); // real loaders are known by reading a folder
	unsigned found = 0;
	char *names = strdup(getenv("TEST_LOADER_DRIVERS") ?: "");
	for (char *name = strtok(names, ":"); name; name = strtok(NULL, ":"), found++) {
		void *(*get)(const char *) = dlsym(dlopen(name, RTLD_LAZY), "clGetExtensionFunctionAddress");
		int (*list)(unsigned, void **, unsigned *) = get("clIcdGetPlatformIDsKHR");
		list(1, found < n ? out + found : NULL, NULL);
	}
	free(names);
	if (count) *count = found;
	return found ? 0 : -1001;
}

int clGetPlatformInfo(void *p, unsigned query, size_t size, void *out, size_t *out_size) {
	return ((int (*)(void *, unsigned, size_t, void *, size_t *))SLOT(p, 1))(p, query, size, out, out_size);
}

// The result tells this from the driver's own function.
int clFinish(void *queue) { return 1; }

void *clSVMAlloc(void *object) { return ((void *(*)(void))SLOT(object, 126))(); }

// Like ocl-icd, it exports calls that the driver may lack.
int clFlush(void *queue) { abort(); }
int clCreateSubDevices(void *device) { abort(); }
