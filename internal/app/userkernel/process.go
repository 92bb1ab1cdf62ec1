package userkernel

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

// process is a running worker, as the first process sees it.
type process struct {
	command   *exec.Cmd
	requests  *gob.Encoder
	stdout    *bufio.Reader
	stderr    headWriter
	replyPath string
}

// startProcess runs this program again as a worker, with more environment variables.
func startProcess(ctx context.Context, replyPath string, environment []string) (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(replyPath, nil, 0o600); err != nil {
		return nil, err
	}
	p := &process{command: exec.CommandContext(ctx, self, "run"), replyPath: replyPath}
	// Waits that block in the driver are also where it prints.
	p.command.Env = append(append(os.Environ(), workerVariable+"="+replyPath, "CLKIT_WAIT=block"), environment...)
	p.command.Stderr, p.command.WaitDelay = &p.stderr, time.Second
	stdin, err := p.command.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := p.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.requests, p.stdout = gob.NewEncoder(stdin), bufio.NewReader(stdout)
	return p, p.command.Start()
}

// A crash is the end of a worker in the middle of a request.
type crash struct{ cause string }

func (c crash) Error() string { return c.cause }

// ask sends a request, and passes on what is printed until the reply is there.
func (p *process) ask(ctx context.Context, r request, printed io.Writer) (answer reply, err error) {
	if p.requests.Encode(r) != nil {
		return answer, p.explainEnd(ctx)
	}
	if err := copyUntilMark(printed, p.stdout); errors.Is(err, io.EOF) {
		return answer, p.explainEnd(ctx)
	} else if err != nil {
		return answer, err
	}
	file, err := os.Open(p.replyPath)
	if err != nil {
		return answer, err
	}
	defer file.Close()
	err = gob.NewDecoder(file).Decode(&answer)
	return answer, err
}

// copyUntilMark copies text as it comes, so that a slow kernel's lines are not held back.
func copyUntilMark(w io.Writer, r *bufio.Reader) error {
	for {
		if _, err := r.Peek(1); err != nil {
			return err
		}
		text, _ := r.Peek(r.Buffered())
		n := bytes.IndexByte(text, endMark[0])
		if n == 0 {
			if text, _ = r.Peek(len(endMark)); string(text) == endMark {
				_, err := r.Discard(len(endMark))
				return err
			}
			n = 1
		} else if n < 0 {
			n = len(text)
		}
		if _, err := w.Write(text[:n]); err != nil {
			return err
		}
		_, _ = r.Discard(n) // they are in the buffer
	}
}

// lastWords matches the line of a trace, or of C's library, that says what went wrong.
var lastWords = regexp.MustCompile(`SIG[A-Z]+: [a-z -]+|SIG(SEGV|BUS|ILL|FPE|ABRT|TRAP)|Exception 0x\w+|(?m:^clkit: .*)`)

func (p *process) explainEnd(ctx context.Context) error {
	p.stop()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	words := lastWords.FindString(string(p.stderr))
	if own, ok := strings.CutPrefix(words, "clkit: "); ok {
		return errors.New(own)
	}
	return crash{cmp.Or(words, fmt.Sprint(p.command.ProcessState))}
}

// stop ends the worker. It holds nothing that needs saving, and may be in any state.
func (p *process) stop() {
	_ = p.command.Process.Kill() // fails if it has ended
	_ = p.command.Wait()         // reports the kill
}

// headWriter keeps the start of what is written to it.
type headWriter []byte

func (h *headWriter) Write(text []byte) (int, error) {
	const limit = 16 << 10
	*h = append(*h, text[:min(len(text), limit-len(*h))]...)
	return len(text), nil
}
