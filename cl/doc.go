// Package cl runs OpenCL kernels from Go, without cgo. A program that uses it
// starts whether or not OpenCL is installed.
//
// [Open] a device, put data in a [Buffer], [Device.Build] a program and
// [Program.Launch] its kernels on a [Queue]. A launch returns at once, with an
// [Event]; [Buffer.Download] waits for the queue and brings the result back.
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
// # Contexts
//
// A context ends the waiting, never the work: OpenCL cannot stop a kernel or a
// compiler. What they use stays alive until they end.
//
// # Servers
//
// [Device.SetBudget] bounds a device's memory: allocations past it wait their turn.
// A device that has failed for good gives [ErrDeviceLost].
//
// # Environment
//
//	CLKIT_CACHE_DIR       the folder for compiled programs
//	CLKIT_OPENCL_LIBRARY  the one OpenCL library to use, or "none"
//	CLKIT_WAIT            "poll" or "block": how to wait for the device
package cl
