// Package cl runs OpenCL kernels from Go, without cgo. A program that uses it
// starts whether or not OpenCL is installed.
//
// [Open] a device, put data in a [Buffer], [Device.Build] a program and
// [Program.Launch] its kernels on a [Queue]. A launch returns at once, with an
// [Event]; [Buffer.Download] waits for the queue and brings the result back.
// [Structs] holds an array of structs, and an [Image] pixels in two or three
// dimensions. A launch checks each argument against its parameter.
//
// # Lifetimes
//
// Devices, queues, buffers, pools, pinned memory, images and samplers have a
// Close method, and closing a device closes all that belongs to it. Programs and
// events need none. Memory may be closed while commands that use it are queued:
// it is freed when they have ended. Use after Close gives [ErrClosed].
//
// # Goroutines
//
// Everything may be used, and closed, from many goroutines at once. The contents
// of memory are the caller's concern: commands in one queue run in order, and
// [Queue.WaitFor] orders those in different queues.
//
// # Environment
//
//	CLKIT_CACHE_DIR       the folder for compiled programs
//	CLKIT_OPENCL_LIBRARY  the one OpenCL library to use, or "none"
//	CLKIT_WAIT            "poll" or "block": how to wait for the device
//
// # Cancellation
//
// A context ends the waiting, never the work: OpenCL cannot stop a kernel or a
// compiler. A cancelled call enqueues nothing more, and returns without waiting
// for the device. What its queued commands use stays alive, and counts against
// the budget, until they end.
//
// [Upload], [Buffer.Write], [Buffer.Download], [Buffer.Map] and [Buffer.Sync] do
// wait for a copy that is already queued, so that your slice is never written
// after they return. They queue the copy only when the earlier commands have
// ended, but in a queue that goroutines share, another's kernel can slip in
// between.
//
// A wait blocks in the driver, except where that would spin a core, as on
// NVIDIA. There it polls: without a pause for 200 µs, and then with pauses of a
// sixteenth of the time waited, up to 2 ms. A queue sends each command to the
// device at once, and the driver's event is released when the command has ended,
// whether or not anybody waits.
//
// # Memory and the budget
//
// [Device.SetBudget] bounds a device's memory, and allocations past it wait
// their turn. Memory that is closed but still in use by a queued command counts.
// Go's own memory and the driver's do not. A request fails at once if it is
// larger than the budget, less the second pictures and tables that open runners
// of package pipeline keep.
//
// A call of package pipeline, kernels or terrain never waits while it holds a
// part of its memory, so such calls cannot deadlock each other. Your own buffers
// can, unless [Device.Reserve] takes a request's whole need first. Allow for the
// library's scratch memory, and for a pool's rounding. A buffer that you keep
// open for good leaves that much less for every request. One that needs more
// than the rest waits, and holds up those behind it, until its context ends.
//
// A [Pool] rounds sizes up, by at most an eighth or to 4096 bytes, and keeps up
// to 256 idle buffers. A driver may allocate only at a buffer's first use, so
// [ErrOutOfMemory] can come then. When an allocation fails, the pools are
// emptied, queued commands are awaited, and it is tried once more.
//
// On a device with unified memory, a borrowed slice that is passed for a float4*
// must start at a multiple of 16 bytes, and likewise for other vectors. The
// launch checks that, but it cannot see casts inside a kernel: use vload4 there.
//
// # Failed commands and lost devices
//
// A command that fails on the device spoils its queue, and any queue that waited
// for it. Make a new one. A kernel's bad address, a watchdog or a reset can kill
// the whole context, and the error is then [ErrDeviceLost]. On a CPU device a
// bad address ends the process itself.
//
// The device counts as lost when the driver reports CL_INVALID_COMMAND_QUEUE,
// CL_INVALID_CONTEXT, CL_DEVICE_NOT_AVAILABLE or NVIDIA's −9999. After
// CL_OUT_OF_RESOURCES, a lack of memory or a failed command, it is lost if a
// marker, which needs no device memory, then fails in a spare queue.
//
// From then on every call fails at once with that error and its first cause, and
// so do those that were waiting for the budget, a compiler or an event. Only a
// queued copy, or a wait under a context that cannot end, still awaits the
// driver's answer. The example of [Device.Err] opens the device again for many
// goroutines.
//
// # The cache of programs
//
// Compiled programs are kept in the folder "clkit" of the user's cache folder,
// which is readable by the user alone and may be deleted at any time. The key
// covers the source, the options, the device and the driver's version. Source
// with an #include is not cached on disk, since the key cannot cover the file.
// An entry also holds the kernels' signatures, which a driver promises only for
// a build from source. A damaged entry, a binary that the driver refuses, or an
// unwritable folder leads to a build from source, never to an error.
//
// A binary is code. So on Unix, a folder or an entry is not used if others can
// write to it, or if it belongs to a user other than this one or root. On
// Windows the folder's access list is not checked. On PoCL a binary costs a
// second compilation, so it is saved the second time that a program is built.
//
// Compilers print a count of warnings and errors to standard error themselves.
// WithFlags("-w") silences the warnings.
//
// # Drivers
//
// On Linux, NVIDIA's library is opened directly, from the search path or from
// /usr/local/nvidia/lib64, and its devices are listed first. So a container
// needs no nvidia.icd. The loader, which starts every other driver, is opened
// only if the selector could mean a device that has not been found yet.
// CLKIT_OPENCL_LIBRARY may name a loader or a vendor's driver, and a missing
// file means no OpenCL.
//
// The file quirks.go names what depends on a driver's maker. These facts shape
// the rest of the package:
//
//   - All drivers use host memory after a non-blocking call has returned, so it
//     is pinned until the command ends. Setting a kernel's arguments is not
//     thread-safe, so each kernel has a lock until its launch is queued.
//   - PoCL replaces 15 of Go's signal handlers, so that signals get lost and a
//     nil dereference kills the process. On Linux they are put back after
//     discovery, context creation, each build and each kernel's first launch.
//     Its SIGFPE handler stays, with SA_ONSTACK added, since an integer division
//     by zero in a kernel would otherwise kill the process.
//   - PoCL compiles at the first launch with each work-group size, and needs ld
//     for that. Set [Range.Group] if the range varies.
//   - A kernel that is named like a built-in function, such as dot or step, clashes
//     with it or hides it. It is compiled under another name, and launched by its own.
//   - PoCL crashes if a sub-buffer is made or freed while another thread queues a
//     command on its buffer. So on every driver [Buffer.Slice] takes turns with those
//     commands, and closed slices are freed only when all have ended. NVIDIA crashes
//     on freeing a sub-buffer that a newer one overlaps, so the newest go first.
//   - On NVIDIA a launch's event costs more than the launch, and a flush a third as
//     much. So [Program.Enqueue] asks for no event there, and a burst of commands is
//     flushed once a millisecond, and whenever anything waits.
//   - PoCL 3.1 and rusticl on llvmpipe have no images with two channels.
//   - NVIDIA transfers about eight times faster from a mapped
//     CL_MEM_ALLOC_HOST_PTR buffer, which is what [Pinned] is.
//   - NVIDIA locks the pages of a borrowed slice, and uses them for any transfer
//     at those addresses, in any context. If Go had reused the addresses, such a
//     transfer would lose its data with no error. So the slice stays pinned until
//     the driver calls back to say that its buffer is gone.
//   - On Apple's driver, and past the first gigabyte on NVIDIA's, [Buffer.Fill] uses
//     a kernel of its own.
//   - Apple's compiler refuses two spaces in a row among its options, and -I with
//     none after it, so every driver gets them respaced. On Apple's own chips the
//     profiling times are Mach ticks, which [Event.Times] converts.
//   - Oclgrind's wrapper preloads an OpenCL, which crashes beside a second one,
//     so the process is searched before any library is opened.
//   - rusticl's clFinish can return before flushed commands have ended, so all
//     waits are for events.
//
// The binding takes size_t, handles, cl_ulong and bit fields to have 64 bits,
// and cl_int, cl_uint and cl_bool to have 32. C's long, which is shorter on
// Windows, appears nowhere. Only the low half of a returned status is read. Each
// argument is passed as one word. Apple's arm64 packs those after the eighth by
// their own sizes, but each of those is a pointer, or a cl_uint before a
// pointer, so the layout is the same.
//
// This binding stands in place of github.com/jgillich/go-opencl. That package
// was last changed in 2018, could not be fetched from the module proxy, has no
// program binaries or samplers, and frees memory that is still in use.
package cl
