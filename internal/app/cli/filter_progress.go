package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// fileSteps is a file's length on the bar, so that a stack can advance by pages.
const fileSteps = 1000

// A progress is a bar on the terminal's last line. It is drawn under the
// console's lock, and the console lifts it to print a message.
type progress struct {
	con         *console
	bar         *progressbar.ProgressBar // nil where there is no terminal
	files, done int
	steps       int64
	label       string
	drawn       time.Time // zero until it has been
}

func (con *console) newProgress(files int) *progress {
	p := &progress{con: con, files: files, label: fmt.Sprintf("0/%d files", files)}
	if file, ok := con.stderr.(*os.File); ok && !con.quiet && files > 0 && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		p.show()
	}
	return p
}

func (p *progress) show() {
	p.bar = progressbar.NewOptions64(int64(p.files)*fileSteps,
		progressbar.OptionSetWriter(p.con.stderr), progressbar.OptionSetWidth(24), progressbar.OptionSetPredictTime(true))
	p.con.screen.Lock()
	defer p.con.screen.Unlock()
	if p.con.progress = p; p.files > 1 { // a single file has a bar only if it has pages
		p.draw()
	}
}

// advance applies a change, and draws it unless the bar has only just been drawn.
func (p *progress) advance(change func()) {
	if p.bar == nil {
		return
	}
	p.con.screen.Lock()
	defer p.con.screen.Unlock()
	if change(); time.Since(p.drawn) > 100*time.Millisecond {
		p.draw()
	}
}

// A terminal that takes no more is no reason to stop, so its errors are dropped.
func (p *progress) draw() {
	p.drawn = time.Now()
	p.bar.Describe(p.label)
	_ = p.bar.Set64(min(p.steps, p.bar.GetMax64()-1)) // a full bar would draw and clear no more
}

// around lifts the bar while a message is printed. p may be nil.
func (p *progress) around(message func()) {
	if p != nil && !p.drawn.IsZero() {
		_ = p.bar.Clear()
		defer p.draw()
	}
	message()
}

// close takes the bar away.
func (p *progress) close() {
	p.con.screen.Lock()
	defer p.con.screen.Unlock()
	if p.con.progress = nil; !p.drawn.IsZero() {
		_ = p.bar.Clear()
	}
}

// forPages returns what a single file calls after each page.
func (p *progress) forPages() func(done, pages int) {
	return func(done, pages int) {
		p.advance(func() {
			p.steps, p.label = int64(done)*fileSteps/int64(pages), fmt.Sprintf("%d/%d pages", done, pages)
		})
	}
}

// A fileProgress is one file's share of a batch's bar.
type fileProgress struct {
	*progress
	own int64
}

func (p *progress) forFile() *fileProgress { return &fileProgress{progress: p} }

func (f *fileProgress) page(done, pages int) { f.reach(int64(done)*fileSteps/int64(pages), 0) }

func (f *fileProgress) finish() { f.reach(fileSteps, 1) }

func (f *fileProgress) reach(steps int64, finished int) {
	f.advance(func() {
		f.steps, f.own, f.done = f.steps+steps-f.own, steps, f.done+finished
		f.label = fmt.Sprintf("%d/%d files", f.done, f.files)
	})
}
