package doctor

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Child says how to start a process that calls [Serve].
type Child struct {
	Command []string // the request is added as one more argument
	Limit   time.Duration
}

// Ask has a new process answer the request. If that crashes or outlasts the
// limit, the answer says so.
func (c Child) Ask(ctx context.Context, r Request) Answer {
	ctx, cancel := context.WithTimeout(ctx, c.Limit)
	defer cancel()
	request, _ := json.Marshal(r) // strings cannot fail
	command := exec.CommandContext(ctx, c.Command[0], slices.Concat(c.Command[1:], []string{string(request)})...)
	// A kernel from a cache would hide a compiler that has stopped working. Nothing
	// can be kept in a folder that is a device.
	command.Env = append(os.Environ(), "CLKIT_CACHE_DIR="+os.DevNull, "POCL_KERNEL_CACHE=0")
	if r.Library != "" {
		command.Env = append(command.Env, libraryVariable+"="+r.Library)
	}
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	command.WaitDelay = time.Second // a driver's own children may keep the pipes open
	err := command.Run()

	answer, answered := lastAnswer(stdout.String())
	switch {
	case command.ProcessState == nil:
		answer.Error = fmt.Sprintf("could not be tried: %v", err)
	case command.ProcessState.Success() && answered:
	case ctx.Err() != nil:
		answer.Broke, answer.Error = true, fmt.Sprintf("gave no answer within %v", c.Limit)
	default:
		answer.Broke, answer.Error = true, fmt.Sprintf("crashed (%v)", command.ProcessState)
		if first, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n"); first != "" {
			answer.Error += fmt.Sprintf(": %.200s", first)
		}
	}
	return answer
}

func lastAnswer(output string) (answer Answer, found bool) {
	for line := range strings.Lines(output) {
		var next Answer
		if text, marked := strings.CutPrefix(line, answerMark); marked && json.Unmarshal([]byte(text), &next) == nil {
			answer, found = next, true
		}
	}
	return answer, found
}
