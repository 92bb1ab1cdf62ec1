package userkernel

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Finding is one mistake that Oclgrind saw, however many work-items made it.
type Finding struct {
	Problem string   `json:"problem"`
	Places  []Place  `json:"places"`               // one line, or the two of a race
	Items   []string `json:"work_items,omitempty"` // the global ids in the first report
	Count   int      `json:"count"`                // of reports
}

// String is a compiler's kind of message, over the lines of source.
func (f Finding) String() string {
	text := f.Problem
	if len(f.Places) > 0 {
		text = fmt.Sprintf("%v: %s", f.Places[0], text)
	}
	if len(f.Places) > 1 {
		text += fmt.Sprintf(", with %v", f.Places[1])
	}
	var details []string
	if len(f.Items) > 0 {
		details = append(details, "work-item "+strings.Join(f.Items, " and work-item "))
	}
	if f.Count > 1 {
		details = append(details, fmt.Sprintf("%d reports in all", f.Count))
	}
	if details != nil {
		text += " (" + strings.Join(details, "; ") + ")"
	}
	for _, place := range f.Places {
		if place.Source != "" {
			text += "\n" + place.quote()
		}
	}
	return text
}

var (
	reportStart = regexp.MustCompile(`(?m)^\S`) // the other lines of a report are indented
	reportPlace = regexp.MustCompile(`(?m)^\s*At line (\d+)(?: \(column \d+\))? of (.*):$`)
	reportItem  = regexp.MustCompile(`Global\((\d+),(\d+),(\d+)\)`)
	reportLimit = regexp.MustCompile(`(?m)^Oclgrind: \d+ errors generated.*`)
	anyNumber   = regexp.MustCompile(`0x[0-9a-f]+|-?\d+`)
)

// plainWords rewords the headlines of Oclgrind's usual reports.
var plainWords = []struct {
	headline *regexp.Regexp
	problem  string
}{
	{regexp.MustCompile(`^Invalid (read|write) of size \d+ at (\w+) memory.*`), "invalid $1, out of bounds in $2 memory"},
	{regexp.MustCompile(`^(?:Read-write|Write-write) data race at (\w+) memory.*`), "data race in $1 memory"},
	{regexp.MustCompile(`^Work-group divergence detected \(barrier\).*`), "divergence: not every work-item of the group reaches this barrier"},
	{regexp.MustCompile(`^Index \((.*)\) exceeds static array size \((.*)\).*`), "index $1 is out of bounds in an array of $2"},
}

// readFindings folds Oclgrind's log: the reports of one problem at the same lines
// are one finding. cutShort says that the emulator stopped reporting.
func (s *source) readFindings(log string, dimensions int) (findings []Finding, cutShort bool) {
	cutShort = reportLimit.MatchString(log)
	log = reportLimit.ReplaceAllString(log, "")
	starts := append(reportStart.FindAllStringIndex(log, -1), []int{len(log)})
	byKey := map[string]int{}
	for i, start := range starts[:len(starts)-1] {
		f := s.readReport(log[start[0]:starts[i+1][0]], dimensions)
		key := fmt.Sprint(anyNumber.ReplaceAllString(f.Problem, ""), f.Places)
		if at, seen := byKey[key]; !seen {
			byKey[key], findings = len(findings), append(findings, f)
		} else if f.Count += findings[at].Count; isEarlier(f.Items, findings[at].Items) {
			findings[at] = f // groups run side by side, so the log's order varies
		} else {
			findings[at].Count = f.Count
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(slices.CompareFunc(a.Places, b.Places, byLine), cmp.Compare(a.Problem, b.Problem))
	})
	return mergeAccesses(findings), cutShort
}

// mergeAccesses joins what one wrong index causes on its line: a read and a write
// out of bounds, and in an array of known size a report of the index itself.
func mergeAccesses(sorted []Finding) (merged []Finding) {
	for _, f := range sorted {
		asRead := strings.Replace(f.Problem, "invalid write", "invalid read", 1)
		i := slices.IndexFunc(merged, func(earlier Finding) bool {
			ofArray := strings.HasPrefix(earlier.Problem, "index") && strings.HasPrefix(f.Problem, "invalid") && !strings.Contains(f.Problem, "global")
			return slices.Equal(earlier.Places, f.Places) && (ofArray || earlier.Problem == asRead)
		})
		switch {
		case i < 0:
			merged = append(merged, f)
		case merged[i].Problem == asRead:
			merged[i].Problem = strings.Replace(asRead, "invalid read", "invalid read and invalid write", 1)
			merged[i].Count += f.Count
		}
	}
	return merged
}

func (s *source) readReport(report string, dimensions int) Finding {
	headline, _, _ := strings.Cut(report, "\n")
	f := Finding{Problem: strings.TrimSpace(headline), Count: 1}
	for _, words := range plainWords {
		f.Problem = words.headline.ReplaceAllString(f.Problem, words.problem)
	}
	for _, found := range reportPlace.FindAllStringSubmatch(report, 2) {
		line, _ := strconv.Atoi(found[1])
		f.Places = append(f.Places, s.place(found[2], line))
	}
	for _, found := range reportItem.FindAllStringSubmatch(report, 2) {
		f.Items = append(f.Items, strings.Join(found[1:1+dimensions], ","))
	}
	if len(f.Places) == 2 && byLine(f.Places[0], f.Places[1]) > 0 {
		slices.Reverse(f.Places)
		slices.Reverse(f.Items)
	}
	f.Places = slices.Compact(f.Places)
	return f
}

func byLine(a, b Place) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) }

func isEarlier(items, others []string) bool {
	return slices.CompareFunc(items, others, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }) < 0
}
