// The baselines in plain C. Each function that takes n does its work n times, so
// that the one call from Go does not show.
#pragma once
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdint.h>

// The library is opened at run time, so that one binary serves the system's and
// the do-nothing driver. A call costs what one through the linker's table does.
#define ENTRY_POINTS(X) \
	X(GetPlatformIDs) X(GetDeviceIDs) X(GetDeviceInfo) X(GetExtensionFunctionAddressForPlatform) \
	X(CreateContext) X(ReleaseContext) X(CreateCommandQueue) X(ReleaseCommandQueue) X(Finish) \
	X(CreateProgramWithSource) X(BuildProgram) X(ReleaseProgram) \
	X(CreateKernel) X(ReleaseKernel) X(SetKernelArg) X(EnqueueNDRangeKernel) \
	X(CreateBuffer) X(CreateSubBuffer) X(ReleaseMemObject) \
	X(EnqueueReadBuffer) X(EnqueueWriteBuffer) X(EnqueueFillBuffer) X(EnqueueCopyBuffer) \
	X(EnqueueReadBufferRect) X(EnqueueWriteBufferRect) X(EnqueueMapBuffer) X(EnqueueUnmapMemObject) \
	X(CreateImage) X(EnqueueReadImage) X(EnqueueWriteImage) \
	X(SVMAlloc) X(SVMFree) X(EnqueueSVMMap) X(EnqueueSVMUnmap) \
	X(WaitForEvents) X(ReleaseEvent) X(CreateUserEvent) X(SetUserEventStatus)

#define DECLARE(name) __typeof__(cl##name) *name;
extern struct entry_points { ENTRY_POINTS(DECLARE) } ocl;

// A failure is a message, or NULL for success.
typedef const char *failure;
failure failed(const char *call, cl_int status);

#define TRY(call) do { cl_int status_ = ocl.call; if (status_) return failed(#call, status_); } while (0)
#define MAKE(result, name, ...) \
	do { cl_int status_; result = ocl.name(__VA_ARGS__, &status_); if (status_) return failed(#name, status_); } while (0)
#define PASS(step) do { failure failure_ = step; if (failure_) return failure_; } while (0)
#define ARG(kernel, index, value) TRY(SetKernelArg(kernel, index, sizeof(value), &(value)))

enum { SMALL_BYTES = 256, SERVER_THREADS = 16 };

typedef struct {
	cl_context context;
	cl_device_id device;
	cl_command_queue queue;
	cl_program program;
	cl_kernel eight, step, spin;
	cl_mem small[6], pinned;
	void *pinned_host, *recording;
	int owns_context;
	cl_kernel server_kernels[SERVER_THREADS];
	cl_command_queue server_queues[SERVER_THREADS];
} plain;

failure plain_load(const char *library);
failure plain_discover(void);
// A context of 0 makes a new one.
failure plain_open(plain *p, uintptr_t context, uintptr_t device);
failure plain_kernels(plain *p, const char *source);
void plain_close(plain *p);
failure plain_finish(plain *p);

failure plain_enqueue(plain *p, cl_kernel kernel, size_t items);
failure plain_launch(plain *p, int set_all, int change_all, int n);
failure plain_round_trip(plain *p, int n);
failure plain_spin(plain *p, cl_uint turns);
failure plain_cycle(plain *p, size_t size, int n);
failure plain_build(plain *p, const char *source);

failure plain_move(plain *p, uintptr_t buffer, int write, void *host, size_t size, int n);
failure plain_pin(plain *p, size_t size);
failure plain_upload(plain *p, void *host, size_t size, int n);
failure plain_stream(plain *p, cl_uint *in, cl_uint *out, size_t length, size_t chunk, int passes);

failure plain_move_async(plain *p, uintptr_t buffer, void *host, size_t size, int n);
failure plain_move_behind(plain *p, cl_uint turns, uintptr_t buffer, int write, void *host, size_t size, int n);
failure plain_rect(plain *p, uintptr_t buffer, int write, void *host, size_t width, size_t height, size_t pitch, int n);
failure plain_fill(plain *p, uintptr_t buffer, size_t size, int n);
failure plain_copy(plain *p, uintptr_t to, uintptr_t from, size_t size, int n);
failure plain_map(plain *p, uintptr_t buffer, size_t size, int n);
failure plain_sub_buffer(uintptr_t buffer, size_t size, int n);
failure plain_image(plain *p, uintptr_t image, size_t width, size_t height, void *host, int n);
failure plain_new_image(plain *p, size_t side, void *host, int n);
failure plain_new_svm(plain *p, size_t size, int n);
failure plain_map_svm(plain *p, void *svm, size_t size, int n);
failure plain_events(plain *p, int length, int n);
failure plain_user_event(plain *p, int n);

failure plain_prepare_server(plain *p);
failure plain_server(plain *p, int own_queues, cl_uint *in, cl_uint *out, size_t length, int n);
void plain_close_server(plain *p);

failure plain_sequence(plain *p, int length, int n);
failure plain_record(plain *p, int length);
failure plain_replay(plain *p, int n);
void plain_forget(plain *p);
