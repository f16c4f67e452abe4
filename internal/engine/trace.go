package engine

import "time"

// A Tracer is told of every command on the users' queues, and of the host's
// waits. Its methods are called from any goroutine, and must not block.
type Tracer interface {
	// Command is called when a command has been seen to end.
	Command(Trace)
	// Wait is called when the host has waited, in the driver's function call or in "throttle".
	Wait(queue int, call string, start, end time.Time)
}

// A Trace describes one command.
type Trace struct {
	Queue  int // counts the context's queues from 0
	Device *Device
	Call   string
	Name   string
	Bytes  int
	Sent   time.Time // just after the driver's last call for it, or when its staged copy began
	Seen   time.Time // when the host found that it had ended
	// Profile is nil for a staged transfer, which ran from Sent to Seen, and
	// where the driver gives no times.
	Profile *Profile
	Err     error
}

func (q *Queue) startTrace(c *Command) *Trace {
	return &Trace{Queue: q.index, Device: q.device, Call: c.Call, Name: c.Name, Bytes: c.Bytes, Sent: time.Now()}
}

func (q *Queue) endTrace(t *Trace, p *Profile, err error) {
	t.Seen, t.Profile, t.Err = time.Now(), p, err
	q.tracer.Command(*t)
}

// traceWait returns what to call when a wait is over.
func (q *Queue) traceWait(call string) func() {
	if q.tracer == nil {
		return func() {}
	}
	start := time.Now()
	return func() { q.tracer.Wait(q.index, call, start, time.Now()) }
}
