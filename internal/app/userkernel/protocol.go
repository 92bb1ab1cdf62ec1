package userkernel

import (
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// The worker reads requests, as gobs, from its standard input. Its standard output
// belongs to the driver, so it puts each reply in a file and then prints endMark.
const (
	workerVariable = "CLKIT_RUN_WORKER" // the path of that file
	endMark        = "\x00clkit\x00"    // printf cannot print a string with a zero in it

	// The files in a session's folder.
	replyName = "reply"
	logName   = "oclgrind.log"
)

// A request has one of Build and Launch.
type request struct {
	Build  *buildRequest
	Launch *launchRequest
}

type buildRequest struct {
	Device        string
	File, Text    string
	Recipe        recipe
	Global, Group Sides    // for macros that follow the group; nil leaves that to the worker
	Kernels       []string // may be nil if there is only one
	Checked       bool     // the device reports stray accesses itself
}

type launchRequest struct {
	Arguments             []argument // in the first launch alone
	Global, Group, Offset Sides
	Steps                 int
	Swaps                 [][]int // indices of parameters
	Fetch                 []int   // those whose memory is wanted back
}

type reply struct {
	Failure failure
	Message string

	Built    built
	Launched launched
}

// failure is what an error was, as far as the first process cares.
type failure int

const (
	noFailure    failure = iota
	otherFailure         // Message says all
	noOpenCL
	buildFailure // Message is the compiler's log
	refusal      // the launch is not one that the device allows
	fault        // the device gave up on the kernel
)

type built struct {
	Device   cl.Info
	Log      string
	Kernels  []string
	Group    Sides // that the macros follow, if any do
	Stages   []stage
	Kernel   cl.KernelInfo // all the stages as one; without a name if the program lacks any
	Elements []element     // of its parameters
}

type launched struct {
	Time    time.Duration  // on the device, of all the steps
	Steps   []cl.Times     // of the first few launches
	Memory  map[int][]byte // by parameter
	Changed map[int]bool   // the swapped parameters that the last step wrote to
	Strays  []stray
}

// A stray is a write outside a buffer.
type stray struct {
	Param int
	Byte  int // from the buffer's start; the nearest to the buffer
}

// An argument is what the worker needs to set a parameter, whose space says which fields count.
type argument struct {
	Scalar dtype.Type
	Data   []byte // of a value, a buffer or an image
	IsStep bool   // the value is the number of the step

	IsNull   bool
	Image    cl.ImageSpec
	Sampling cl.Sampling

	// Local memory has Elements, and PerItem more for each work-item of a group.
	Elements, PerItem int
}

func (a argument) localElements(group Sides) int { return a.Elements + a.PerItem*group.items() }
