package quirk

import "runtime"

// SpinsWhileWaiting reports that every wait in the driver burns a core. Measured
// on NVIDIA's: 100% of a core in clFinish during a kernel of 250 ms.
func (d Driver) SpinsWhileWaiting() bool { return d.family == nvidia }

// StartsWithoutFlush reports that each command starts as it is enqueued, and that
// clFlush costs a few microseconds all the same. Measured on NVIDIA's 580 (CUDA 13)
// on Linux; its Windows driver collects commands.
func (d Driver) StartsWithoutFlush() bool {
	return d.family == nvidia && d.major >= 13 && runtime.GOOS == "linux"
}

// FinishIgnoresFlushed reports that clFinish returns before commands that were
// already flushed have run. rusticl 22.3 waits only for the batch that it flushes itself.
func (d Driver) FinishIgnoresFlushed() bool { return d.family == rusticl }

// MarkersFollowAll reports that on an out-of-order queue a marker ignores its wait
// list, and is linked to every command in flight, at a cost that grows with the square
// of their number. See pocl_command_enqueue and pocl_create_event_sync in PoCL 3.1 to 7.1.
func (d Driver) MarkersFollowAll() bool { return d.family == pocl }

// BarrierReplacesBarrier reports that a barrier with a wait list does not come after
// the barrier before it, and nor do later commands. See PoCL's pocl_command_enqueue.
func (d Driver) BarrierReplacesBarrier() bool { return d.family == pocl }

// OverlappingSubBuffersCrash reports a crash in clReleaseMemObject once two
// sub-buffers that partly overlap have both been used. Seen on NVIDIA's 580.
func (d Driver) OverlappingSubBuffersCrash() bool { return d.family == nvidia }

// SubBuffersOutliveCommands reports that the driver's threads let go of
// sub-buffers only after a command shows as complete, and without the lock on
// their parent's list. Releasing one meanwhile aborts PoCL 7.
func (d Driver) SubBuffersOutliveCommands() bool { return d.family == pocl }

// UnderstatesGroupSize reports that CL_KERNEL_WORK_GROUP_SIZE is no limit.
// NVIDIA's driver says 256 for any kernel, and runs groups of 1024.
func (d Driver) UnderstatesGroupSize() bool { return d.family == nvidia }

// AddsOwnSubBuffers reports that a command on a buffer with sub-buffers makes more
// for the gaps between them, and frees those after the command shows as complete,
// without keeping the buffer alive. PoCL 7.1 makes none if the first sub-buffer
// covers all of the buffer; see its pocl_mem_management.c.
func (d Driver) AddsOwnSubBuffers() bool { return d.family == pocl && d.major >= 7 }

// FreeWaitsForKernels reports that releasing any buffer blocks until the kernels
// that are running have ended, related or not. Measured on NVIDIA's 580.
func (d Driver) FreeWaitsForKernels() bool { return d.family == nvidia }

// LateAllocationAborts reports that memory is allocated at its first use, and that a
// failure then aborts the process. PoCL allocates at once for CL_MEM_ALLOC_HOST_PTR,
// and its CPU devices work on that memory.
func (d Driver) LateAllocationAborts() bool { return d.family == pocl && d.cpu }

// ChecksBufferSizes reports that a buffer's size decides which accesses are faults.
// Oclgrind would miss an overrun that stays within a larger, recycled block.
func (d Driver) ChecksBufferSizes() bool { return d.family == oclgrind }

// CompilesEachGroupSize reports that a kernel is compiled again for each work-group
// size that it is launched with, as on PoCL's CPU devices.
func (d Driver) CompilesEachGroupSize() bool { return d.family == pocl && d.cpu }

// CountsGroupsIn32Bits reports that a launch of 2^32 work-groups or more kills the
// process, or runs only some of them. Seen on PoCL 3.1.
func (d Driver) CountsGroupsIn32Bits() bool { return d.family == pocl }

// MisplacesMappedLayers reports that a mapping of a 1D image array is misplaced unless
// it starts at the first layer. Seen on rusticl 22.3.
func (d Driver) MisplacesMappedLayers() bool { return d.family == rusticl }

// BlockingCallsLockQueue reports that other threads cannot enqueue while one waits in
// a blocking transfer. On rusticl 22.3 a fill then takes as long as the kernel ahead.
func (d Driver) BlockingCallsLockQueue() bool { return d.family == rusticl }
