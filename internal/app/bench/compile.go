package bench

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/clkit-go/clkit/internal/base/clock"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// FirstRunFlag is the flag of "clkit bench" that makes each --chain a [FirstRun], and sets [Config.FirstRun].
const FirstRunFlag = "first-run"

// coldSize is small, so that the first run's time is all but wholly the compiler's.
const coldSize = "192x128"

// firstRun times the way to the first result and not the build alone, because
// PoCL compiles once more when a kernel is first launched.
func (b *chainBenchmark) firstRun(ctx context.Context, result *Result) error {
	begun := clock.Now()
	runner, err := b.runner(b.Pipeline)
	if err != nil {
		return err
	}
	defer runner.Close()
	out, err := runner.Apply(ctx, b.in)
	if err != nil {
		return err
	}
	result.Seconds = clock.Since(begun).Seconds()
	return b.Pipeline.Verify(ctx, b.in, out)
}

// runCold gives each case a process of its own, since drivers keep what they
// have compiled in memory too. Several run at once only with four cores for each.
func (c *Config) runCold(ctx context.Context, cases []Case, report func(Result)) {
	var children errgroup.Group
	children.SetLimit(max(runtime.GOMAXPROCS(0)/4, 1))
	var reporting sync.Mutex
	for _, one := range cases {
		for _, tune := range c.Tunes {
			children.Go(func() error {
				result, err := c.coldChild(schedule.With(ctx, tune), one)
				if ctx.Err() != nil {
					return nil
				}
				if err != nil {
					result.Error = err.Error()
				}
				result.Name, result.Tune = one.Name, string(tune)
				reporting.Lock()
				defer reporting.Unlock()
				report(result)
				return nil
			})
		}
	}
	_ = children.Wait() // the failures are in the results
}

func (c *Config) coldChild(ctx context.Context, one Case) (_ Result, err error) {
	self, err := os.Executable()
	if err != nil {
		return Result{}, err
	}
	caches, err := os.MkdirTemp("", "clkit-cold-")
	if err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(caches)) }()

	device := "host"
	if c.Device != nil {
		device = strconv.Itoa(c.Device.Info().Index)
	}
	what := []string{"--size", coldSize, "--input", one.Input.String(), "--chain=" + one.Chain}
	if one.firstOf != "" {
		what = []string{"--dim", strconv.Itoa(c.Dim), one.firstOf}
	}
	child := exec.CommandContext(ctx, self, append([]string{"bench", "--" + FirstRunFlag, "--" + PeersFlag, "--json", "--quiet", "--device", device}, what...)...)
	child.Env = append(os.Environ(),
		"CLKIT_TUNE="+string(schedule.From(ctx)),
		"CLKIT_CACHE_DIR="+filepath.Join(caches, "clkit"),
		"POCL_CACHE_DIR="+filepath.Join(caches, "pocl"),
		"CUDA_CACHE_DISABLE=1",
		"MESA_SHADER_CACHE_DISABLE=true",
	)
	var stderr bytes.Buffer
	child.Stderr = &stderr
	stdout, runErr := child.Output()
	var answer struct{ Results []peerResult }
	if err := json.Unmarshal(stdout, &answer); err != nil || len(answer.Results) != 1 {
		return Result{}, fmt.Errorf("no result from a new process (%w): %s", cmp.Or(runErr, err, errors.New("none listed")), bytes.TrimSpace(stderr.Bytes()))
	}
	result := answer.Results[0]
	result.Result.Samples = result.Samples
	return result.Result, nil
}
