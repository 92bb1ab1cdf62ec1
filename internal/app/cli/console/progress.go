package console

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/clkit-go/clkit/internal/base/clock"
)

// fileSteps is a file's length on the bar, so that a stack can advance by pages.
const fileSteps = 1000

// A Progress is a bar on the terminal's last line. It is drawn under the
// console's lock, and the console lifts it to print a message.
type Progress struct {
	con         *Console
	bar         *progressbar.ProgressBar // nil where there is no terminal
	files, done int
	steps       int64
	label       string
	drawn       time.Time // zero until it has been
}

// NewProgress starts a bar for that many files, if standard error is a terminal.
func (con *Console) NewProgress(files int) *Progress {
	p := &Progress{con: con, files: files, label: fmt.Sprintf("0/%d files", files)}
	if file, ok := con.Stderr.(*os.File); ok && !con.Quiet && files > 0 && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		p.show()
	}
	return p
}

func (p *Progress) show() {
	p.bar = progressbar.NewOptions64(int64(p.files)*fileSteps,
		progressbar.OptionSetWriter(p.con.Stderr), progressbar.OptionSetWidth(24), progressbar.OptionSetPredictTime(true))
	p.con.screen.Lock()
	defer p.con.screen.Unlock()
	if p.con.progress = p; p.files > 1 { // a single file has a bar only if it has pages
		p.draw()
	}
}

// advance applies a change, and draws it unless the bar has only just been drawn.
func (p *Progress) advance(change func()) {
	if p.bar == nil {
		return
	}
	p.con.screen.Lock()
	defer p.con.screen.Unlock()
	if change(); clock.Since(p.drawn) > 100*time.Millisecond {
		p.draw()
	}
}

// A terminal that takes no more is no reason to stop, so its errors are dropped.
func (p *Progress) draw() {
	p.drawn = clock.Now()
	p.bar.Describe(p.label)
	_ = p.bar.Set64(min(p.steps, p.bar.GetMax64()-1)) // a full bar would draw and clear no more
}

// around lifts the bar while a message is printed. p may be nil.
func (p *Progress) around(message func()) {
	if p != nil && !p.drawn.IsZero() {
		_ = p.bar.Clear()
		defer p.draw()
	}
	message()
}

// Close takes the bar away.
func (p *Progress) Close() {
	p.con.screen.Lock()
	defer p.con.screen.Unlock()
	if p.con.progress = nil; !p.drawn.IsZero() {
		_ = p.bar.Clear()
	}
}

// ForPages returns what a single file calls after each page.
func (p *Progress) ForPages() func(done, pages int) {
	return func(done, pages int) {
		p.advance(func() {
			p.steps, p.label = int64(done)*fileSteps/int64(pages), fmt.Sprintf("%d/%d pages", done, pages)
		})
	}
}

// ForShare returns what a single task calls with the share of it that is done.
func (p *Progress) ForShare(label string) func(done float64) {
	return func(done float64) { p.advance(func() { p.steps, p.label = int64(done*fileSteps), label }) }
}

// ForFile returns what one file of a batch calls after each page, and at its end.
func (p *Progress) ForFile() (page func(done, pages int), finish func()) {
	var own int64 // the file's share of the bar so far
	reach := func(steps int64, finished int) {
		p.advance(func() {
			p.steps, own, p.done = p.steps+steps-own, steps, p.done+finished
			p.label = fmt.Sprintf("%d/%d files", p.done, p.files)
		})
	}
	return func(done, pages int) { reach(int64(done)*fileSteps/int64(pages), 0) }, func() { reach(fileSteps, 1) }
}

// CountDown shows, on a terminal, a bar that fills as the budget is spent.
func (con *Console) CountDown(budget time.Duration) (label func(string), stop func()) {
	p, begun, done := con.NewProgress(1), clock.Now(), make(chan struct{})
	move := func() { p.steps = int64(fileSteps * clock.Since(begun).Seconds() / budget.Seconds()) }
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for ticks := time.Tick(time.Second); ; {
			select {
			case <-ticks:
				p.advance(move)
			case <-done:
				return
			}
		}
	})
	label = func(text string) { p.advance(func() { p.label = fmt.Sprintf("%-24s", text) }) }
	return label, func() {
		close(done)
		ticking.Wait()
		p.Close()
	}
}
