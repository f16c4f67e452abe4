package cl

import (
	"github.com/opencl/opencl/api"
	"github.com/opencl/opencl/internal/engine"
)

// Migrate moves memory to the queue's device ahead of its use there.
func (q *Queue) Migrate(mems ...Memory) error { return q.migrate(0, mems) }

// MigrateToHost moves memory off its device.
func (q *Queue) MigrateToHost(mems ...Memory) error { return q.migrate(api.MigrateMemObjectHost, mems) }

func (q *Queue) migrate(flags api.MemMigrationFlags, mems []Memory) error {
	uses, err := q.uses(engine.Alone, mems)
	if err != nil {
		return err
	}
	if !q.ctx.version.AtLeast(1, 2) {
		return q.locate(q.device.unsupported("migration"))
	}
	c := &engine.Command{Call: "clEnqueueMigrateMemObjects", Op: engine.Nothing}
	if handles := memObjects(uses); len(handles) > 0 { // SVM moves by itself
		c.Op = engine.OpFunc(func(s *engine.Step) error {
			return s.Done(s.Driver.EnqueueMigrateMemObjects(s.Queue, handles, flags, s.Wait, s.Event()))
		})
	}
	return noEvent(q.submit(plain, c, uses...))
}
