#include "plain.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
	plain *p;
	cl_command_queue queue;
	cl_kernel kernel;
	cl_uint *in, *out;
	size_t length;
	atomic_int *left;
} worker;

static failure serve(worker *w) {
	size_t size = w->length * sizeof *w->in;
	while (atomic_fetch_sub(w->left, 1) > 0) {
		cl_mem buffer;
		MAKE(buffer, CreateBuffer, w->p->context, CL_MEM_READ_WRITE, size, NULL);
		TRY(EnqueueWriteBuffer(w->queue, buffer, CL_FALSE, 0, size, w->in, 0, NULL, NULL));
		ARG(w->kernel, 0, buffer);
		TRY(EnqueueNDRangeKernel(w->queue, w->kernel, 1, NULL, &w->length, NULL, 0, NULL, NULL));
		TRY(EnqueueReadBuffer(w->queue, buffer, CL_TRUE, 0, size, w->out, 0, NULL, NULL));
		TRY(ReleaseMemObject(buffer));
		if (w->out[w->length - 1] != w->in[w->length - 1] + 1) return "a request came back wrong";
	}
	return NULL;
}

static void *start(void *w) { return (void *)serve(w); }

failure plain_prepare_server(plain *p) {
	for (int i = 0; i < SERVER_THREADS; i++) {
		MAKE(p->server_kernels[i], CreateKernel, p->program, "advance");
		MAKE(p->server_queues[i], CreateCommandQueue, p->context, p->device, 0);
	}
	return NULL;
}

void plain_close_server(plain *p) {
	for (int i = 0; i < SERVER_THREADS; i++) ocl.ReleaseKernel(p->server_kernels[i]), ocl.ReleaseCommandQueue(p->server_queues[i]);
}

failure plain_server(plain *p, int own_queues, cl_uint *in, cl_uint *out, size_t length, int n) {
	pthread_t threads[SERVER_THREADS];
	worker workers[SERVER_THREADS];
	atomic_int left = n;
	failure first = NULL;
	int started = 0;
	for (; started < SERVER_THREADS; started++) {
		int i = started;
		workers[i] = (worker){p, own_queues ? p->server_queues[i] : p->queue, p->server_kernels[i], in + i * length, out + i * length, length, &left};
		if (pthread_create(&threads[i], NULL, start, &workers[i])) {
			first = "pthread_create failed";
			break;
		}
	}
	while (started--) {
		void *result;
		pthread_join(threads[started], &result);
		if (!first) first = result;
	}
	return first;
}
