package lab

import (
	"testing"

	"github.com/clkit-go/clkit/internal/app/plot"
)

func onPaper() *Session { return &Session{runner: &Runner{}, outcome: &Outcome{}} }

func timed(s *Session, name string, seconds, spread float64) *Row {
	row := s.Add(name, Parameter{})
	row.Spread = spread
	row.Set(Time, seconds)
	return row
}

func TestConclusionsFollowTheFigures(t *testing.T) {
	s := onPaper()
	fast, slow, noisy, near := timed(s, "fast", 1, 0), timed(s, "slow", 3, 0), timed(s, "noisy", 1.5, 0.6), timed(s, "close", 1.04, 0)
	yours := timed(s, "yours", 2, 0)
	yours.Origin = Student
	timed(s, GoName, 0.1, 0).Origin = Host
	s.Expect(fast, slow, "of X")
	s.Expect(slow, fast, "of X")
	s.Expect(fast, noisy, "of X")
	s.Expect(fast, near, "of X")
	s.Expect(fast, &Row{Status: Wrong}, "of X")
	s.Expect(nil, fast, "of X")
	s.ConcludeBest()
	requireLines(t, s.outcome.Conclusions, "“fast” is 3 times as fast as “slow”", "3 times as long as “fast”. It was expected to gain because of X, but",
		"with 60 % of noise", "with 5 % of noise", "is “fast”: 1 s. “close” is within noise", "place 4 of 5, and takes 2 times as long")
}

func TestBestAdmitsToMissingRivals(t *testing.T) {
	s := onPaper()
	s.Add("large", Parameter{}).Status = Skipped
	timed(s, "tuned", 1, 0)
	s.ConcludeBest()
	small := timed(s, "small", 2, 0)
	s.ConcludeBest()
	s.ConcludeBestOf("among the tiles", []*Row{small})
	requireLines(t, s.outcome.Conclusions, "Only “tuned” was timed on the device: 1 s.",
		"The fastest on the device, of those that were timed, is “tuned”", "Only “small” was timed among the tiles")
}

func TestCrossover(t *testing.T) {
	for want, speedUps := range map[string][]float64{
		"from 400 elements on":    {0.5, 2, 0.9, 3, 4},
		"at every size tried":     {2, 3},
		"does not end up clearly": {2, 1.02},
	} {
		s := onPaper()
		s.Sweep("elements", "")
		for i, speedUp := range speedUps {
			row := timed(s, "tuned", 1, 0)
			row.At = At(100 * (i + 1))
			row.Set(SpeedUp, speedUp)
			row.Set(WithTransfers, 10)
		}
		s.ConcludeCrossover("tuned", Time)
		s.ConcludeCrossover("tuned", WithTransfers)
		requireLines(t, s.outcome.Conclusions, want, "does not end up clearly")
	}
}

func TestLinesGroupRowsByVariant(t *testing.T) {
	s := onPaper()
	for _, n := range []int{1, 10, 100} {
		timed(s, "a", float64(n*n), 0).At = At(n)
		timed(s, "b", 1, 0).At = At(n)
	}
	timed(s, "tuned", 0.5, 0)
	s.Add("b", At(1000)).Status = Wrong
	s.Lines("", Time)
	chart := s.outcome.Charts[0].(plot.Lines)
	if len(chart.Series) != 2 || len(chart.Series[1].Points) != 3 || len(chart.Levels) != 1 || !chart.X.Log || !chart.Y.Log {
		t.Errorf("the chart is %+v", chart)
	}
}
