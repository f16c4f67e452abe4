#include "plain.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

struct entry_points ocl;

failure failed(const char *call, cl_int status) {
	static char message[128];
	snprintf(message, sizeof message, "cl%.*s gave %d", (int)strcspn(call, "("), call, status);
	return message;
}

failure plain_load(const char *library) {
	void *handle = dlopen(library, RTLD_NOW);
	if (!handle) return dlerror();
#define RESOLVE(name) ocl.name = dlsym(handle, "cl" #name);
	ENTRY_POINTS(RESOLVE)
	return NULL;
}

failure plain_discover(void) {
	cl_platform_id platforms[16];
	cl_uint count, devices;
	TRY(GetPlatformIDs(16, platforms, &count));
	for (cl_uint i = 0; i < count && i < 16; i++) ocl.GetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 0, NULL, &devices);
	return NULL;
}

failure plain_open(plain *p, uintptr_t context, uintptr_t device) {
	p->context = (cl_context)context, p->device = (cl_device_id)device;
	if ((p->owns_context = !context)) MAKE(p->context, CreateContext, NULL, 1, &p->device, NULL, NULL);
	MAKE(p->queue, CreateCommandQueue, p->context, p->device, 0);
	return NULL;
}

static failure build(plain *p, const char *source, cl_program *program) {
	MAKE(*program, CreateProgramWithSource, p->context, 1, &source, NULL);
	TRY(BuildProgram(*program, 1, &p->device, "", NULL, NULL));
	return NULL;
}

failure plain_kernels(plain *p, const char *source) {
	static char zeros[SMALL_BYTES];
	PASS(build(p, source, &p->program));
	MAKE(p->eight, CreateKernel, p->program, "eight");
	MAKE(p->step, CreateKernel, p->program, "advance");
	MAKE(p->spin, CreateKernel, p->program, "spin");
	for (int i = 0; i < 6; i++) MAKE(p->small[i], CreateBuffer, p->context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros);
	return NULL;
}

void plain_close(plain *p) {
	if (p->pinned_host) ocl.EnqueueUnmapMemObject(p->queue, p->pinned, p->pinned_host, 0, NULL, NULL);
	ocl.Finish(p->queue);
	if (p->pinned) ocl.ReleaseMemObject(p->pinned);
	if (p->small[5]) {
		for (int i = 0; i < 6; i++) ocl.ReleaseMemObject(p->small[i]);
		ocl.ReleaseKernel(p->eight), ocl.ReleaseKernel(p->step), ocl.ReleaseKernel(p->spin);
		ocl.ReleaseProgram(p->program);
	}
	ocl.ReleaseCommandQueue(p->queue);
	if (p->owns_context) ocl.ReleaseContext(p->context);
}

failure plain_finish(plain *p) {
	TRY(Finish(p->queue));
	return NULL;
}

failure plain_launch(plain *p, int set_all, int change_all, int n) {
	size_t items = 1;
	for (cl_int i = 0; i < n; i++) {
		if (set_all || i == 0) {
			cl_int j = change_all ? i : 0;
			cl_float f = j;
			cl_mem *m = p->small + 3 * (j & 1);
			ARG(p->eight, 0, m[0]); ARG(p->eight, 1, m[1]); ARG(p->eight, 2, m[2]);
			ARG(p->eight, 3, f); ARG(p->eight, 4, f); ARG(p->eight, 5, j); ARG(p->eight, 6, j);
		}
		ARG(p->eight, 7, i);
		TRY(EnqueueNDRangeKernel(p->queue, p->eight, 1, NULL, &items, NULL, 0, NULL, NULL));
	}
	return NULL;
}

failure plain_enqueue(plain *p, cl_kernel kernel, size_t items) {
	TRY(EnqueueNDRangeKernel(p->queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
	return NULL;
}

failure plain_round_trip(plain *p, int n) {
	ARG(p->step, 0, p->small[0]);
	while (n--) {
		PASS(plain_enqueue(p, p->step, 1));
		TRY(Finish(p->queue));
	}
	return NULL;
}

failure plain_spin(plain *p, cl_uint turns) {
	ARG(p->spin, 0, p->small[0]); ARG(p->spin, 1, turns);
	PASS(plain_enqueue(p, p->spin, 1));
	return plain_finish(p);
}

failure plain_cycle(plain *p, size_t size, int n) {
	while (n--) {
		cl_mem buffer;
		MAKE(buffer, CreateBuffer, p->context, CL_MEM_READ_WRITE, size, NULL);
		ARG(p->step, 0, buffer);
		PASS(plain_enqueue(p, p->step, 1));
		TRY(Finish(p->queue));
		TRY(ReleaseMemObject(buffer));
	}
	return NULL;
}

failure plain_build(plain *p, const char *source) {
	cl_program program;
	cl_kernel kernel;
	PASS(build(p, source, &program));
	MAKE(kernel, CreateKernel, program, "advance");
	TRY(ReleaseKernel(kernel));
	TRY(ReleaseProgram(program));
	return NULL;
}

failure plain_move(plain *p, uintptr_t buffer, int write, void *host, size_t size, int n) {
	while (n--) {
		if (write) TRY(EnqueueWriteBuffer(p->queue, (cl_mem)buffer, CL_TRUE, 0, size, host, 0, NULL, NULL));
		else TRY(EnqueueReadBuffer(p->queue, (cl_mem)buffer, CL_TRUE, 0, size, host, 0, NULL, NULL));
	}
	return NULL;
}

failure plain_pin(plain *p, size_t size) {
	MAKE(p->pinned, CreateBuffer, p->context, CL_MEM_ALLOC_HOST_PTR, size, NULL);
	MAKE(p->pinned_host, EnqueueMapBuffer, p->queue, p->pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL);
	memset(p->pinned_host, 1, size);
	return NULL;
}

failure plain_upload(plain *p, void *host, size_t size, int n) {
	while (n--) {
		cl_mem buffer;
		MAKE(buffer, CreateBuffer, p->context, CL_MEM_READ_WRITE, size, NULL);
		PASS(plain_move(p, (uintptr_t)buffer, 1, host, size, 1));
		TRY(Finish(p->queue));
		TRY(ReleaseMemObject(buffer));
	}
	return NULL;
}

failure plain_stream(plain *p, cl_uint *in, cl_uint *out, size_t length, size_t chunk, int passes) {
	size_t size = chunk * sizeof *in;
	cl_mem buffer;
	MAKE(buffer, CreateBuffer, p->context, CL_MEM_READ_WRITE, size, NULL);
	ARG(p->step, 0, buffer);
	while (passes--) {
		for (size_t at = 0; at < length; at += chunk) {
			TRY(EnqueueWriteBuffer(p->queue, buffer, CL_FALSE, 0, size, in + at, 0, NULL, NULL));
			PASS(plain_enqueue(p, p->step, chunk));
			TRY(EnqueueReadBuffer(p->queue, buffer, CL_FALSE, 0, size, out + at, 0, NULL, NULL));
		}
		TRY(Finish(p->queue));
	}
	TRY(ReleaseMemObject(buffer));
	return NULL;
}
