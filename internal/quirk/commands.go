package quirk

// SpinsWhileWaiting reports that every wait in the driver burns a core. Measured
// on NVIDIA's: 100% of a core in clFinish during a kernel of 250 ms.
func (d Driver) SpinsWhileWaiting() bool { return d.family == nvidia }

// FinishIgnoresFlushed reports that clFinish returns before commands that were
// already flushed have run. rusticl 22.3 waits only for the batch that it flushes itself.
func (d Driver) FinishIgnoresFlushed() bool { return d.family == rusticl }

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
