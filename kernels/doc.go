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
// A kernel that could run for over half a second is cut into several launches,
// which share one event. The call then returns when the last two are in the
// queue, or with the context's error, which leaves the destination half written.
//
// Each operation has one kernel shaped for GPUs and one shaped for CPUs, and
// picks by the kind of device. The environment variable CLKIT_TUNE overrides
// that choice and the tile sizes, as in "schedule=gpu,transpose.rows=32".
//
// # Types
//
// Arithmetic in float64 needs a device that has it, and is otherwise an error
// that wraps [errors.ErrUnsupported]. No other type needs it. Halves work on
// every device, with or without cl_khr_fp16. A type such as float16.Float16 can
// hold them.
//
// # Work-groups and variants
//
// Every operation honours [WithGroup]. The reductions, the scan and the
// histogram take a group of any shape, and have only the [Tuned] variant. In a
// matrix product the group is that of the kernel that multiplies, and on a GPU
// a packed product's tile is the group's shape times what one work-item owns.
//
// # Scratch memory
//
//   - A sort takes one copy of the keys and the values, and on a GPU 1.4 to 4 KB
//     of counts for each tile. Keys of uint8 need the copy only in place.
//   - A matrix product takes a packed copy of up to 8,192 terms of each factor.
//     If k is larger than that, it also takes twice the size of dst. A thin
//     product or a batch packs nothing, and takes a copy of dst for each part of a long sum.
//   - Heat takes a second field for more than one step. From 4,096 launches on,
//     it waits for early ones as it goes, which bounds the queue.
//
// # Expressions
//
// In an expression of [Map], a true comparison is 1 and bytes widen to int. A
// literal such as 0.5 is a double on a device that has them, so write 0.5f for
// float32. What C leaves undefined, such as signed overflow or an integer
// division by zero, is undefined here too.
//
// An expression gives [cl.ErrArgument] if it is empty, or has unbalanced
// brackets, a comma outside brackets, a semicolon, braces, #, a string or a
// comment. These checks catch mistakes, and are not a sandbox.
package kernels
