package cl

import "github.com/opencl/opencl/api"

// Migrate moves memory to the queue's device ahead of its use there.
func (q *Queue) Migrate(mems ...Memory) error { return q.migrate(0, mems) }

// MigrateToHost moves memory off its device.
func (q *Queue) MigrateToHost(mems ...Memory) error { return q.migrate(api.MigrateMemObjectHost, mems) }

func (q *Queue) migrate(flags api.MemMigrationFlags, mems []Memory) error {
	uses, handles, err := q.accesses(mems)
	if err != nil {
		return err
	}
	return q.enqueue(uses, func(cmd *command) error {
		switch {
		case !cmd.q.ctx.version.AtLeast(1, 2):
			return cmd.q.device.unsupported("migration")
		case len(handles) == 0: // SVM moves by itself
			return nil
		}
		return cmd.step("clEnqueueMigrateMemObjects", cmd.q.drv.EnqueueMigrateMemObjects(cmd.q.handle, handles, flags, cmd.wait, cmd.event()))
	})
}
