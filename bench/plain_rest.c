#include "plain.h"

failure plain_move_async(plain *p, uintptr_t buffer, void *host, size_t size, int n) {
	while (n--) {
		cl_event done;
		TRY(EnqueueReadBuffer(p->queue, (cl_mem)buffer, CL_FALSE, 0, size, host, 0, NULL, &done));
		TRY(WaitForEvents(1, &done));
		TRY(ReleaseEvent(done));
	}
	return NULL;
}

failure plain_move_behind(plain *p, cl_uint turns, uintptr_t buffer, int write, void *host, size_t size, int n) {
	ARG(p->spin, 0, p->small[0]); ARG(p->spin, 1, turns);
	while (n--) {
		PASS(plain_enqueue(p, p->spin, 1));
		if (write) TRY(EnqueueWriteBuffer(p->queue, (cl_mem)buffer, CL_FALSE, 0, size, host, 0, NULL, NULL));
		else TRY(EnqueueReadBuffer(p->queue, (cl_mem)buffer, CL_FALSE, 0, size, host, 0, NULL, NULL));
		TRY(Finish(p->queue));
	}
	return NULL;
}

failure plain_rect(plain *p, uintptr_t buffer, int write, void *host, size_t width, size_t height, size_t pitch, int n) {
	size_t origin[3] = {0}, region[3] = {width, height, 1};
	while (n--) {
		if (write) TRY(EnqueueWriteBufferRect(p->queue, (cl_mem)buffer, CL_TRUE, origin, origin, region, pitch, 0, pitch, 0, host, 0, NULL, NULL));
		else TRY(EnqueueReadBufferRect(p->queue, (cl_mem)buffer, CL_TRUE, origin, origin, region, pitch, 0, pitch, 0, host, 0, NULL, NULL));
	}
	return NULL;
}

failure plain_fill(plain *p, uintptr_t buffer, size_t size, int n) {
	cl_uint value = 0x01020304;
	while (n--) {
		TRY(EnqueueFillBuffer(p->queue, (cl_mem)buffer, &value, sizeof value, 0, size, 0, NULL, NULL));
		TRY(Finish(p->queue));
	}
	return NULL;
}

failure plain_copy(plain *p, uintptr_t to, uintptr_t from, size_t size, int n) {
	while (n--) {
		TRY(EnqueueCopyBuffer(p->queue, (cl_mem)from, (cl_mem)to, 0, 0, size, 0, NULL, NULL));
		TRY(Finish(p->queue));
	}
	return NULL;
}

failure plain_map(plain *p, uintptr_t buffer, size_t size, int n) {
	while (n--) {
		cl_uint *data;
		MAKE(data, EnqueueMapBuffer, p->queue, (cl_mem)buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL);
		data[0]++;
		TRY(EnqueueUnmapMemObject(p->queue, (cl_mem)buffer, data, 0, NULL, NULL));
		TRY(Finish(p->queue));
	}
	return NULL;
}

failure plain_sub_buffer(uintptr_t buffer, size_t size, int n) {
	while (n--) {
		cl_mem sub;
		MAKE(sub, CreateSubBuffer, (cl_mem)buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, size});
		TRY(ReleaseMemObject(sub));
	}
	return NULL;
}

failure plain_image(plain *p, uintptr_t image, size_t width, size_t height, void *host, int n) {
	size_t origin[3] = {0}, region[3] = {width, height, 1};
	while (n--) {
		TRY(EnqueueWriteImage(p->queue, (cl_mem)image, CL_TRUE, origin, region, 0, 0, host, 0, NULL, NULL));
		TRY(EnqueueReadImage(p->queue, (cl_mem)image, CL_TRUE, origin, region, 0, 0, host, 0, NULL, NULL));
	}
	return NULL;
}

failure plain_new_image(plain *p, size_t side, void *host, int n) {
	cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
	cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = side, .image_height = side};
	size_t origin[3] = {0}, region[3] = {side, side, 1};
	while (n--) {
		cl_mem image;
		MAKE(image, CreateImage, p->context, CL_MEM_READ_WRITE, &format, &desc, NULL);
		TRY(EnqueueWriteImage(p->queue, image, CL_TRUE, origin, region, 0, 0, host, 0, NULL, NULL));
		TRY(ReleaseMemObject(image));
	}
	return NULL;
}

failure plain_new_svm(plain *p, size_t size, int n) {
	while (n--) {
		void *svm = ocl.SVMAlloc(p->context, CL_MEM_READ_WRITE, size, 0);
		if (!svm) return "clSVMAlloc gave NULL";
		ocl.SVMFree(p->context, svm);
	}
	return NULL;
}

failure plain_map_svm(plain *p, void *svm, size_t size, int n) {
	while (n--) {
		TRY(EnqueueSVMMap(p->queue, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, svm, size, 0, NULL, NULL));
		++*(cl_uint *)svm;
		TRY(EnqueueSVMUnmap(p->queue, svm, 0, NULL, NULL));
		TRY(Finish(p->queue));
	}
	return NULL;
}

failure plain_events(plain *p, int length, int n) {
	size_t items = 1;
	ARG(p->step, 0, p->small[0]);
	while (n--) {
		cl_event last = NULL, next;
		for (int i = 0; i < length; i++, last = next) {
			TRY(EnqueueNDRangeKernel(p->queue, p->step, 1, NULL, &items, NULL, !!last, last ? &last : NULL, &next));
			if (last) TRY(ReleaseEvent(last));
		}
		TRY(WaitForEvents(1, &last));
		TRY(ReleaseEvent(last));
	}
	return NULL;
}

failure plain_user_event(plain *p, int n) {
	size_t items = 1;
	ARG(p->step, 0, p->small[0]);
	while (n--) {
		cl_event gate;
		MAKE(gate, CreateUserEvent, p->context);
		TRY(EnqueueNDRangeKernel(p->queue, p->step, 1, NULL, &items, NULL, 1, &gate, NULL));
		TRY(SetUserEventStatus(gate, CL_COMPLETE));
		TRY(Finish(p->queue));
		TRY(ReleaseEvent(gate));
	}
	return NULL;
}
