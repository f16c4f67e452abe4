#include "plain.h"

// cl_khr_command_buffer's types differ between versions of its header, but these
// five calls take the same words in each.
static struct {
	void *(*Create)(cl_uint, const cl_command_queue *, const cl_ulong *, cl_int *);
	cl_int (*Launch)(void *, cl_command_queue, const cl_ulong *, cl_kernel, cl_uint, const size_t *, const size_t *,
		const size_t *, cl_uint, const cl_uint *, cl_uint *, void **);
	cl_int (*Finalize)(void *);
	cl_int (*Enqueue)(cl_uint, cl_command_queue *, void *, cl_uint, const cl_event *, cl_event *);
	cl_int (*Release)(void *);
} khr;

failure plain_sequence(plain *p, int length, int n) {
	ARG(p->step, 0, p->small[0]);
	while (n--) {
		for (int i = 0; i < length; i++) PASS(plain_enqueue(p, p->step, 1));
		TRY(Finish(p->queue));
	}
	return NULL;
}

failure plain_record(plain *p, int length) {
	cl_platform_id platform;
	TRY(GetDeviceInfo(p->device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL));
#define FIND(field, name) if (!(khr.field = ocl.GetExtensionFunctionAddressForPlatform(platform, name))) return "no " name
	FIND(Create, "clCreateCommandBufferKHR");
	FIND(Launch, "clCommandNDRangeKernelKHR");
	FIND(Finalize, "clFinalizeCommandBufferKHR");
	FIND(Enqueue, "clEnqueueCommandBufferKHR");
	FIND(Release, "clReleaseCommandBufferKHR");

	cl_int status;
	p->recording = khr.Create(1, &p->queue, NULL, &status);
	if (status) return failed("CreateCommandBufferKHR", status);
	ARG(p->step, 0, p->small[0]);
	size_t items = 1;
	cl_uint last = 0, next;
	for (int i = 0; i < length; i++, last = next) {
		// Early versions order commands only by their sync points.
		status = khr.Launch(p->recording, NULL, NULL, p->step, 1, NULL, &items, NULL, i > 0, i > 0 ? &last : NULL, &next, NULL);
		if (status) return failed("CommandNDRangeKernelKHR", status);
	}
	status = khr.Finalize(p->recording);
	return status ? failed("FinalizeCommandBufferKHR", status) : NULL;
}

failure plain_replay(plain *p, int n) {
	while (n--) {
		// PoCL may count the last replay as pending for a moment after clFinish.
		cl_int status, tries = 1000000;
		do status = khr.Enqueue(0, NULL, p->recording, 0, NULL, NULL);
		while (status == CL_INVALID_OPERATION && --tries);
		if (status) return failed("EnqueueCommandBufferKHR", status);
		TRY(Finish(p->queue));
	}
	return NULL;
}

void plain_forget(plain *p) { khr.Release(p->recording); }
