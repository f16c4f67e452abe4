"""The PyOpenCL baselines. Each line "WORK N" on stdin is answered with the nanoseconds taken."""

import sys
import time

import numpy as np
import pyopencl as cl
import pyopencl.tools

name, source = sys.argv[1:]
device = next(d for p in cl.get_platforms() for d in p.get_devices() if d.name.strip() == name)
context = cl.Context([device])
queue = cl.CommandQueue(context, device)
program = cl.Program(context, source).build(cache_dir=False)
eight = program.eight
eight.set_scalar_arg_dtypes([None] * 3 + [np.float32] * 2 + [np.int32] * 3)
out, a, b = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(64, np.float32)) for _ in range(3))
advance = None if name == "null" else program.advance
pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))


def launch(n):
    for i in range(n):
        eight(queue, (1,), None, out, a, b, 0.0, 0.0, 0, 0, i)


def round_trip(n):
    advance.set_args(out)
    for _ in range(n):
        cl.enqueue_nd_range_kernel(queue, advance, (1,), None)
        queue.finish()


def reuse(n):
    for _ in range(n):
        pool.allocate(1024).release()


print(0, flush=True)
for line in sys.stdin:
    work, n = line.split()
    start = time.perf_counter_ns()
    globals()[work](int(n))
    took = time.perf_counter_ns() - start
    queue.finish()
    print(took, flush=True)
