package runcmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/plot"
	"github.com/clkit-go/clkit/internal/app/userkernel"
	"github.com/clkit-go/clkit/internal/app/work"
)

// runResult is all that there is to say of a kernel that ran.
type runResult struct {
	job *userkernel.Job
	*userkernel.Report
	printed    string // by the kernel, if it was kept for --json
	sweepFiles []string
	failure    error
}

// runReport is what --json prints.
type runReport struct {
	Device        string               `json:"device"`
	File          string               `json:"file"`
	Kernel        string               `json:"kernel"`
	Signature     string               `json:"signature"`
	Global        []int                `json:"global"`
	Group         []int                `json:"group,omitempty"`
	Offset        []int                `json:"offset,omitempty"`
	Steps         int                  `json:"steps"`
	Runs          int                  `json:"runs"`
	LocalMemory   int64                `json:"local_memory_bytes"`
	PrivateMemory int64                `json:"private_memory_bytes"`
	Printed       string               `json:"printf"`
	Outputs       []runOutput          `json:"outputs,omitempty"`
	Verified      bool                 `json:"verified"`
	Checked       bool                 `json:"checked"`
	Findings      []userkernel.Finding `json:"findings,omitempty"`
	Sweep         []runTrial           `json:"sweep,omitempty"`
	SweepFiles    []string             `json:"sweep_files,omitempty"`
	Warnings      []string             `json:"warnings,omitempty"`
	Error         string               `json:"error,omitempty"`
	Seconds       struct {
		Kernel float64 `json:"kernel"`
	} `json:"seconds"`
}

type runOutput struct {
	userkernel.Output
	Values []any `json:"values,omitempty"` // of one that goes to standard output
}

type runTrial struct {
	Group   []int              `json:"group"`
	Seconds float64            `json:"seconds,omitempty"`
	Result  userkernel.Verdict `json:"result"`
	Detail  string             `json:"detail,omitempty"`
}

func (cmd command) printRun(r runResult) error {
	cmd.noteRun(r)
	if cmd.JSON {
		return console.WriteJSON(cmd.Stdout, r.forJSON(cmd.Warnings))
	}
	// Findings are errors, like a compiler's, and so are printed in spite of --quiet.
	for _, finding := range r.Findings {
		fmt.Fprintln(cmd.Stderr, finding)
	}
	for _, out := range r.Outputs {
		if out.Path == work.StandardStream {
			if _, err := cmd.Stdout.Write(out.Content); err != nil {
				return err
			}
		}
	}
	if r.Sweep == nil {
		return nil
	}
	return console.WriteTable(cmd.Stdout, sweepTable(r.Sweep))
}

func (cmd command) noteRun(r runResult) {
	cmd.Note("%s", r.summary())
	cmd.Note("local memory %d bytes a work-group, private memory %d bytes a work-item", r.LocalMemory, r.Kernel.PrivateMemory)
	for _, sentence := range slices.Concat(r.Macros, r.Swapped, r.Matches) {
		cmd.Note("%s", sentence)
	}
	if r.job.Check && len(r.Findings) == 0 {
		cmd.Note("--check found no race and no bad access in this run")
	}
	for _, out := range r.Outputs {
		cmd.Note("%s (%v) → %s", out.Name, out, work.StreamName(out.Path, "standard output"))
	}
	if r.sweepFiles != nil {
		cmd.Note("the sweep is in %s", strings.Join(r.sweepFiles, " and "))
	}
}

func (r runResult) summary() string {
	text := fmt.Sprintf("%s: global size %v", r.Kernel.Name, r.Global)
	if r.job.Offset != nil {
		text += " from " + r.job.Offset.String()
	}
	if r.Group != nil {
		text += " in groups of " + r.Group.String()
	}
	if r.job.Steps > 1 {
		text += fmt.Sprintf(", %d steps", r.job.Steps)
	}
	if r.Runs > 0 {
		text += ", device time " + plot.Format(r.Time.Seconds(), "s")
	}
	if r.Runs > 1 {
		text += fmt.Sprintf(" (median of %d runs)", r.Runs)
	}
	return text + ", on " + r.Device.Name
}

func sweepTable(trials []userkernel.Trial) [][]string {
	table := [][]string{{"GROUP", "WORK-ITEMS", "TIME", "TO FASTEST", "RESULT"}}
	best, hasBest := userkernel.Fastest(trials)
	for _, t := range trials {
		row := []string{t.Group.String(), fmt.Sprint(t.Items()), "-", "-", string(t.Verdict)}
		if t.Time > 0 {
			row[2] = plot.Format(t.Time.Seconds(), "s")
		}
		if t.Time > 0 && hasBest && best.Time > 0 {
			row[3] = fmt.Sprintf("%.2f ×", t.Time.Seconds()/best.Time.Seconds())
		}
		if slices.Equal(t.Group, best.Group) {
			row[4] += ", fastest"
		}
		if cause, _, _ := strings.Cut(t.Detail, ";"); cause != "" {
			row[4] += ": " + cause
		}
		table = append(table, row)
	}
	return table
}

func (r runResult) forJSON(warnings []string) runReport {
	report := runReport{
		Device: r.Device.Name, File: r.job.File, Kernel: r.Kernel.Name, Signature: strings.Join(r.Signatures, "; "),
		Global: r.Global, Group: r.Group, Offset: r.job.Offset, Steps: r.job.Steps, Runs: r.Runs, LocalMemory: r.LocalMemory, PrivateMemory: r.Kernel.PrivateMemory,
		Printed: r.printed, Verified: r.job.Expected != nil && r.failure == nil, Checked: r.job.Check, Findings: r.Findings,
		SweepFiles: r.sweepFiles, Warnings: warnings,
	}
	report.Seconds.Kernel = r.Time.Seconds()
	if r.failure != nil {
		report.Error = r.failure.Error()
	}
	for _, out := range r.Outputs {
		entry := runOutput{Output: out}
		if out.Path == work.StandardStream {
			for field := range strings.FieldsSeq(string(out.Content)) {
				entry.Values = append(entry.Values, console.JSONNumber(field))
			}
		}
		report.Outputs = append(report.Outputs, entry)
	}
	for _, t := range r.Sweep {
		report.Sweep = append(report.Sweep, runTrial{t.Group, t.Time.Seconds(), t.Verdict, t.Detail})
	}
	return report
}
