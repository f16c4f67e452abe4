// Package engine sends commands to a driver in a safe order, waits for them,
// and keeps alive what they use. It knows bytes and handles: element types,
// image formats and programs belong to its caller, package cl.
//
// The driver sees only commands that can run. One that has to wait for the host
// stays in Go until it can be sent, so no driver ever meets a user event or a
// command that was failed on purpose.
//
// # Words
//
//   - A command is one call of the user's. Its [Op] makes the driver's calls.
//   - A command is sent once the driver has it, and held while it waits in Go.
//   - A gate is an event that the host ends: a user event, or a foreign one.
//   - A turn is the part of a command that runs on the host, such as a blocking
//     call or a staged copy. The command counts as held until its turn is over.
//   - Bytes are spoiled if a command that would have written them has failed.
//   - A tenant is one user of a pooled block, from allocation to release.
//   - An object is retained while a user, a child or a held command needs it.
//   - Host memory is lent to a command from the call until the command has ended.
//   - An object is exposed once the user has taken its handle.
//
// # Where to start
//
// [Queue.Submit] in command.go is the way in. From there a command is sent (send.go),
// held (held.go, pump.go) or given a turn (turn.go). history.go has what orders it,
// and failure.go what can stop it. wait.go and timeline.go see it end.
//
// # Locks
//
// They are taken in this order:
//
//  1. [Command.Guard], a kernel's lock, guards the arguments in the driver.
//  2. timeline.reaping, which is never taken under the first or the third, lets
//     one goroutine at a time end a queue's events.
//  3. Context.order guards the held commands and the gates. Only its holder may
//     lock more than one queue.
//  4. Queue.mu guards the queue's numbering and its [Step], and the history of
//     each [Memory] that the queue used last.
//  5. The others guard one list each, and nothing is locked under them.
//
// None is kept across a wait for the device, a copy on the host, or a user's
// function. A command on one in-order queue takes only the first and the fourth.
package engine
