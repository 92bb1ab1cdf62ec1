// Package kernels holds array operations that run on buffers of package cl.
//
// Every operation follows the same rules.
//
// The destination comes first. Matrices are stored row after row with no
// padding, and a buffer's length must be exactly that of the array in it.
//
// Arguments are checked before any work, and a wrong one gives an error that
// wraps [cl.ErrArgument]. All buffers belong to the queue's device. A
// destination must not share memory with a source unless the operation says so.
//
// An operation is asynchronous: it returns once its work is in the queue, with
// an event that the caller may wait for or ignore. It is that of the last of what
// may be several kernels, so time an operation between two [cl.Queue.Marker]
// events. The context covers the compilation that the first call on a device
// needs. Scratch memory comes from [cl.Device.Pool].
//
// Each operation has one kernel shaped for GPUs and one shaped for CPUs, and
// picks by the kind of device. The environment variable CLKIT_TUNE overrides
// that choice and the tile sizes, as in "schedule=gpu,transpose.rows=32".
package kernels
