"""PyOpenCL as a peer of package algo. algo_peers.go describes what is asked and answered."""

import functools
import sys
import time
import warnings

import numpy as np
import pyopencl as cl
import pyopencl.algorithm
import pyopencl.array
import pyopencl.elementwise
import pyopencl.scan
import pyopencl.tools

warnings.simplefilter("ignore")
name, source = sys.argv[1:]
device = next(d for p in cl.get_platforms() for d in p.get_devices() if d.name.strip() == name)
context = cl.Context([device])
queue = cl.CommandQueue(context)
pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
make_input = cl.Program(context, source).build().make_input


@functools.cache
def built(work):
    if work == "scan":
        return cl.scan.InclusiveScanKernel(context, np.uint32, "a + b", neutral="0")
    if work == "axpy":
        return cl.elementwise.ElementwiseKernel(context, "unsigned *y, unsigned *x, unsigned a", "y[i] += a * x[i]")
    if work == "sort_pairs":
        return cl.algorithm.RadixSort(context, "unsigned *k, unsigned *v", "k[i]", ["k", "v"])
    if work == "sort_64":
        return cl.algorithm.RadixSort(context, "unsigned long *k", "k[i]", ["k"], key_dtype=np.uint64)
    return cl.algorithm.RadixSort(context, "unsigned *k", "k[i]", ["k"])


def run(work):
    """Returns a number, or an array on the device."""
    if work == "sum":
        return cl.array.sum(x).get()
    if work == "filter":
        return cl.algorithm.copy_if(x, "ary[i] < 0x80000000u")[1].get()
    if work == "scan":
        built(work)(x, y, allocator=pool)
        return y
    if work == "axpy":
        built(work)(y, x, 3)
        return y
    arrays = {"sort": [x], "sort_pairs": [x, x], "sort_64": [wide]}[work]
    return built(work)(*arrays, key_bits=8 * arrays[0].dtype.itemsize, allocator=pool)[0][-1]


loaded = None
print(0, 0, flush=True)
for line in sys.stdin:
    work, *numbers = line.split()
    n, kind, times = map(int, numbers)
    if loaded != (n, kind):
        loaded = n, kind
        x = y = wide = result = None
        pool.free_held()
        x, y = (cl.array.empty(queue, n, np.uint32, allocator=pool) for _ in range(2))
        wide = x[: n // 2 * 2].view(np.uint64)
        make_input(queue, ((n + 255) // 256 * 256,), None, x.data, np.uint32(n), np.uint32(kind))
    took = 0
    for _ in range(times):
        if work == "axpy":
            cl.enqueue_copy(queue, y.data, x.data, byte_count=x.nbytes)
        queue.finish()
        start = time.perf_counter_ns()
        result = run(work)
        queue.finish()
        took += time.perf_counter_ns() - start
    if isinstance(result, cl.array.Array):
        result = result.view(np.uint32)[n // 3].get()
    print(took, int(result), flush=True)
