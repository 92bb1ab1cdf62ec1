// Package localmem lets the labs tell a device with too little local memory from
// a kernel that is wrong.
package localmem

import "errors"

// Err is wrapped by the refusal of a work-group that needs more local memory than
// the device has. Its text is meant to stand inside the sentence that says so.
var Err = errors.New("local memory")
