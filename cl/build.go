package cl

import (
	"container/list"
	"context"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// maxPrograms is how many programs a device keeps in memory for Build.
const maxPrograms = 256

// recipe is all that a program is made from.
type recipe struct {
	source   string
	defines  string // lines of #define
	flags    string
	file     string
	internal bool // the package's own, which Stats leaves out
}

// text returns what the compiler is given. The #line directive makes its
// messages name the user's file, and count the user's lines.
func (r recipe) text() string {
	name := strings.NewReplacer(`\`, `\\`, `"`, `\"`, `?`, `\?`).Replace(r.file)
	return fmt.Sprintf("%s#line 1 \"%s\"\n%s\n", r.defines, name, strings.TrimPrefix(r.source, "\uFEFF"))
}

var lineDirective = regexp.MustCompile(`^\s*#\s*line\s+(\d+)\s+"(.*)"`)

// placeLog corrects the log of a compiler that disregards #line: the directive
// before the source, and any within it.
func (r recipe) placeLog(log string) string {
	if sourcePlaceholder.MatchString(r.file + ":1") {
		return log // the user's own name looks like a placeholder
	}
	added, lines := strings.Count(r.defines, "\n")+1, strings.Split(r.source, "\n")
	return sourcePlaceholder.ReplaceAllStringFunc(log, func(place string) string {
		line, err := strconv.Atoi(place[strings.LastIndexByte(place, ':')+1:])
		if line -= added; err != nil || line <= 0 {
			return place
		}
		for i, text := range slices.Backward(lines[:min(line-1, len(lines))]) {
			if found := lineDirective.FindStringSubmatch(text); found != nil {
				next, _ := strconv.Atoi(found[1]) // the number of the line after the directive
				return fmt.Sprintf("%s:%d", found[2], next+line-(i+2))
			}
		}
		return fmt.Sprintf("%s:%d", r.file, line)
	})
}

// Build compiles OpenCL C source. If the compiler refuses it, the error is a
// [*BuildError].
//
// Programs are cached in memory and on disk, so it is cheap to call Build before
// every launch, and callers who ask for the same program share one compilation.
// If ctx ends first, Build returns at once; the compiler cannot be stopped, and
// its result goes to the cache.
func (d *Device) Build(ctx context.Context, source string, options ...BuildOption) (*Program, error) {
	r, err := newRecipe(source, options)
	if err != nil {
		return nil, err
	}
	return d.build(ctx, r)
}

func (d *Device) build(ctx context.Context, r recipe) (*Program, error) {
	const op = "build"
	if err := d.begin(ctx, op); err != nil {
		return nil, err
	}
	defer d.gate.leave()
	job, isNew := d.programs.lookUp(d.limits.recipe(r))
	if isNew {
		// The job has its own reference to the context, so Close need not wait.
		if err := d.api.RetainContext(d.context); err != nil {
			d.programs.finish(job, nil, d.failed(op, err))
		} else {
			go d.runBuild(job)
		}
	}
	select {
	case <-job.done:
		return job.program, job.err
	case <-ctx.Done():
		return nil, failed("build "+r.file, ctx.Err())
	case <-d.loss.found:
		return nil, failed("build "+r.file, d.loss.err)
	case <-d.programs.closed:
		return nil, closedError(op, "device")
	}
}

func (d *Device) runBuild(job *buildJob) {
	var program *Program
	code, err := d.compile(job.recipe)
	if err == nil {
		program, err = d.adopt(code, job.recipe)
	}
	d.api.ReleaseContext(d.context)
	d.programs.finish(job, program, err)
}

// adopt makes compiled code the device's, until nobody holds its Program.
func (d *Device) adopt(code *compiled, r recipe) (*Program, error) {
	if err := d.enter("build"); err != nil {
		code.free()
		return nil, err
	}
	defer d.gate.leave()
	d.own(code)
	if !r.internal {
		d.count(func(s *Stats) {
			s.Builds++
			if code.fromDisk {
				s.DiskHits++
			}
		})
	}
	program := &Program{dev: d, code: code, recipe: r}
	runtime.AddCleanup(program, func(code *compiled) {
		go func() { // a driver may block here, which a cleanup must not
			if d.gate.enter() {
				defer d.gate.leave()
				d.dispose(code)
			}
		}()
	}, code)
	return program, nil
}

// buildJob is a program that is being built, or has been.
type buildJob struct {
	recipe  recipe
	place   *list.Element // in programCache.recent, once built
	done    chan struct{}
	program *Program
	err     error
}

// programCache holds the builds under way and the programs used most recently.
// Dropping a program only forgets it: it is freed when it is garbage.
type programCache struct {
	limit  int
	closed chan struct{}

	mu     sync.Mutex
	jobs   map[recipe]*buildJob
	recent list.List // of *buildJob, the latest in front
}

func newProgramCache() *programCache {
	return &programCache{limit: maxPrograms, closed: make(chan struct{}), jobs: map[recipe]*buildJob{}}
}

// lookUp returns the job for a recipe. The caller must see a new one finished.
func (c *programCache) lookUp(r recipe) (job *buildJob, isNew bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	job, known := c.jobs[r]
	if !known {
		job = &buildJob{recipe: r, done: make(chan struct{})}
		c.jobs[r] = job
	} else if job.place != nil {
		c.recent.MoveToFront(job.place)
	}
	return job, !known
}

// finish publishes a job's result. A failure is not kept, since it may pass.
func (c *programCache) finish(job *buildJob, program *Program, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	job.program, job.err = program, err
	close(job.done)
	if err != nil {
		delete(c.jobs, job.recipe)
		return
	}
	job.place = c.recent.PushFront(job)
	for c.recent.Len() > c.limit {
		delete(c.jobs, c.recent.Remove(c.recent.Back()).(*buildJob).recipe)
	}
}

// close sends away those who wait for a build, and forgets the programs.
func (c *programCache) close() {
	close(c.closed)
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.recent.Len() > 0 {
		delete(c.jobs, c.recent.Remove(c.recent.Back()).(*buildJob).recipe)
	}
}
