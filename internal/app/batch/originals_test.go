package batch

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

func TestOriginalsStayAndOutputsAreDoneAgain(t *testing.T) {
	for name, test := range map[string]struct {
		files, input, original string
		request                Request
	}{
		"inside":              {"t/a.jpg t/s/a.jpg", "t", "t/s/a.jpg", Request{OutDir: "t/s", Recursive: true}},
		"deep inside":         {"t/a.jpg t/s/u/a.jpg", "t", "t/s/u/a.jpg", Request{OutDir: "t/s/u/"}},
		"inside by a link":    {"t/a.jpg t/s/a.jpg o->t/s", "t", "t/s/a.jpg", Request{OutDir: "o", Recursive: true}},
		"a link to one":       {"t/a.jpg t/s/b.jpg o/a.jpg->../t/s/b.jpg", "t", "t/s/b.jpg", Request{OutDir: "o"}},
		"met by a pattern":    {"t/a.jpg s/a.jpg", "*/*.jpg", "s/a.jpg", Request{OutDir: "s"}},
		"above":               {"t/a.jpg a.jpg", "t", "a.jpg", Request{OutDir: "."}},
		"another extension":   {"a.png a.jpg", "a.png", "a.jpg", Request{OutDir: ".", Extension: ".jpg"}},
		"a mended extension":  {"t/a.jpg=png t/s/a.png", "t", "t/s/a.png", Request{OutDir: "t/s", Recursive: true}},
		"in the second shard": {"t/a.jpg t/b.jpg t/s/b.jpg", "t", "t/s/b.jpg", Request{OutDir: "t/s", Shard: Shard{2, 2}}},
	} {
		t.Run(name, func(t *testing.T) {
			tree(t, strings.Fields(test.files)...)
			test.request.Inputs = []string{test.input}
			wantRefusal := func() {
				t.Helper()
				if _, err := test.request.Plan(t.Context()); !errors.As(err, new(RefusedError)) || !strings.Contains(err.Error(), "may be an original") {
					t.Fatalf("got %v, want a refusal", err)
				}
			}
			wantRefusal()
			codectest.Must(t, os.Truncate(test.original, 0))
			for range 2 {
				plan, err := test.request.Plan(t.Context())
				codectest.Must(t, err)
				codectest.Must(t, errors.Join(os.WriteFile(plan.Files[0].Out, []byte("an output"), 0o666), plan.Files[0].Record()))
			}
			codectest.Must(t, os.WriteFile(test.original, []byte("a new original"), 0o666))
			wantRefusal()
		})
	}
}

func TestAnOutputFolderApartHasNoLedger(t *testing.T) {
	tree(t, "t/a.png", "t2/a.png")
	plan, err := Request{Inputs: []string{"t"}, OutDir: "t2"}.Plan(t.Context())
	codectest.Must(t, err)
	codectest.Must(t, plan.Files[0].Record())
	if entries, _ := os.ReadDir("t2"); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}
