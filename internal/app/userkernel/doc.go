// Package userkernel runs a kernel that somebody has only the source of: it is
// the host program behind "clkit run".
//
// [Run] reads the parameters from the compiled kernel, makes an argument for each
// from the text that the user gave, launches, and checks the results.
//
// All that touches OpenCL happens in a second process, the worker ([Serve]). A
// kernel on a CPU device shares its driver's memory, so a wrong index can end the
// process; drivers write printf straight to the process's standard output; and
// Oclgrind is set up through the environment. The first process can explain a
// crash, keep or drop what is printed, and choose that environment.
package userkernel
