package lab

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/app/plot"
)

// leastEffect is the smallest difference that counts, however steady the times:
// runs differ by about this much with the device's clock rate and the arrays' places.
const leastEffect = 0.05

// assumedSpread stands in for that of a variant too slow to be timed twice.
const assumedSpread = 0.1

// noise is the share by which the times of two rows must differ to count.
func noise(a, b *Row) (sum float64) {
	for _, row := range []*Row{a, b} {
		if sum += row.Spread; row.timedOnce {
			sum += assumedSpread
		}
		if row.Noisy() {
			sum += row.Slowdown - 1
		}
	}
	return max(sum, leastEffect)
}

// Conclude adds a sentence, which must follow from the figures measured.
func (s *Session) Conclude(format string, args ...any) {
	addOnce(&s.outcome.Conclusions, format, args...)
}

// Compare returns how many times as fast a is as b, and whether the difference is
// clear of the noise in their times. Unless both are OK, it returns NaN and false.
func Compare(a, b *Row) (ratio float64, clear bool) {
	if ratio = b.Get(Time) / a.Get(Time); math.IsNaN(ratio) {
		return ratio, false
	}
	return ratio, max(ratio, 1/ratio) > 1+noise(a, b)
}

// name is how a sentence refers to a row.
func (s *Session) name(row *Row) string {
	if !row.At.Valid {
		return "“" + row.Variant + "”"
	}
	return fmt.Sprintf("“%s” (%s)", row.Variant, s.at(row))
}

// at writes a row's parameter, as in "4096 elements" or "tile side = 32".
func (s *Session) at(row *Row) string {
	swept, label := s.outcome.Swept, s.outcome.Label(row.At)
	if isCount := swept.Unit == "" && row.At.Label == "" && row.At.Value != 1; isCount && isPlural(swept.Name) {
		return label + " " + swept.Name
	}
	if swept.Name == "" {
		return label
	}
	return swept.Name + " = " + label
}

// isPlural is true of "elements" and "steps a launch", but not "radius".
func isPlural(name string) bool {
	noun, _, _ := strings.Cut(name, " ")
	return strings.HasSuffix(noun, "s") && !strings.HasSuffix(noun, "us") && !strings.HasSuffix(noun, "ss")
}

// Expect concludes whether one row is faster than another, as the reason says it
// should be. The reason is a clause, such as "its writes are coalesced".
func (s *Session) Expect(faster, slower *Row, reason string) {
	ratio, clear := Compare(faster, slower)
	if math.IsNaN(ratio) {
		return
	}
	first, second := s.names(faster, slower)
	switch {
	case !clear:
		s.Conclude("%s and %s are within noise of each other: %s and %s, with %.0f %% of noise. The first was expected to gain because %s, but that did not show here.",
			first, second, Time.Format(faster.Get(Time)), Time.Format(slower.Get(Time)), 100*noise(faster, slower), reason)
	case ratio > 1:
		s.Conclude("%s is %s times as fast as %s. It was expected to gain because %s.", first, plot.Number(ratio), second, reason)
	default:
		s.Conclude("%s takes %s times as long as %s. It was expected to gain because %s, but that did not show here.",
			first, plot.Number(1/ratio), second, reason)
	}
}

// names is name for two rows at the start of a sentence, which gives a parameter
// that they share only once.
func (s *Session) names(a, b *Row) (first, second string) {
	if a.At.Valid && a.At == b.At {
		return fmt.Sprintf("At %s, “%s”", s.at(a), a.Variant), "“" + b.Variant + "”"
	}
	return s.name(a), s.name(b)
}

// ConcludeBest names the fastest on the device among the rows, or else among all
// so far, which must be of one problem. It also places the student's kernel.
func (s *Session) ConcludeBest(rows ...*Row) { s.ConcludeBestOf("on the device", s.orAll(rows)) }

// ConcludeBestOf is [Session.ConcludeBest] for a field that leaves out some rivals,
// and that a phrase such as "among the tiles" names.
func (s *Session) ConcludeBestOf(field string, rows []*Row) {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r *Row) bool { return math.IsNaN(r.Get(Time)) || r.Origin == Host })
	if len(rows) == 0 {
		return
	}
	slices.SortStableFunc(rows, func(a, b *Row) int { return cmp.Compare(a.Get(Time), b.Get(Time)) })
	best := rows[0]
	facts := []string{Time.Format(best.Get(Time))}
	if share := best.Get(Share); share > 0 {
		facts = append(facts, Share.Format(share)+" of the ceiling")
	}
	if speedUp := best.Get(SpeedUp); speedUp > 0 {
		facts = append(facts, plot.Number(speedUp)+" times the speed of one Go core")
	}
	if len(rows) == 1 {
		s.Conclude("Only %s was timed %s: %s.", s.name(best), field, strings.Join(facts, ", "))
		return
	}
	tie := ""
	if _, clear := Compare(best, rows[1]); !clear {
		tie = fmt.Sprintf(" %s is within noise of it.", s.name(rows[1]))
	}
	if slices.ContainsFunc(s.Rows(), func(r *Row) bool { return !r.OK() }) {
		field += ", of those that were timed,"
	}
	s.Conclude("The fastest %s is %s: %s.%s", field, s.name(best), strings.Join(facts, ", "), tie)
	if i := slices.IndexFunc(rows, func(r *Row) bool { return r.Origin == Student }); i > 0 {
		s.Conclude("%s comes in place %d of %d, and takes %s times as long as the fastest.",
			s.name(rows[i]), i+1, len(rows), plot.Number(rows[i].Get(Time)/best.Get(Time)))
	}
}

// ConcludeCrossover says from where on in a rising sweep a variant stays ahead of
// the Go form, by its [Time] or its time [WithTransfers].
func (s *Session) ConcludeCrossover(variant string, c Column) {
	var from, last *Row
	always, lead := true, 0.0
	for _, row := range s.Rows(variant) {
		ratio := row.Get(SpeedUp) * row.Get(Time) / row.Get(c)
		switch {
		case math.IsNaN(ratio):
			continue
		case ratio <= 1+leastEffect:
			from, always = nil, false
		case from == nil:
			from = row
		}
		last, lead = row, ratio
	}
	if last == nil {
		return
	}
	subject := fmt.Sprintf("With its data on the device, “%s”", variant)
	if c == WithTransfers {
		subject = fmt.Sprintf("Counting the transfers, “%s”", variant)
	}
	ending := fmt.Sprintf("at %s it runs at %s times Go's speed", s.at(last), plot.Number(lead))
	switch {
	case from == nil:
		s.Conclude("%s does not end up clearly ahead of one Go core: %s.", subject, ending)
	case always:
		s.Conclude("%s is ahead of one Go core at every size tried: %s.", subject, ending)
	default:
		s.Conclude("%s overtakes one Go core from %s on: %s.", subject, s.at(from), ending)
	}
}
