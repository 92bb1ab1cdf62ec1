package imageops_test

import (
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/pipeline"
)

// The defaults are a contract with scripts.
func TestDefaults(t *testing.T) {
	const chain = "gauss:sigma=1,sobel:scale=1:dir=mag:offset=0,lum:weights=601,median:size=3,erode:size=3:shape=square,dilate:size=3," +
		"open:size=3:shape=square,close:size=3:shape=square,tophat:size=3:shape=square," +
		"scatter:radius=4:seed=0,box:size=3,sharpen:sigma=1:amount=1,gain:by=1:offset=0,gamma:value=1,threshold:at=0.5,mix:t=0.5()"
	p, err := pipeline.Parse(chain)
	if err != nil || strings.Contains(p.String(), ":") {
		t.Errorf("got %v, %v; want only defaults, which are left out", p, err)
	}
}

func TestCatalogDescribesEverything(t *testing.T) {
	for _, s := range imageops.Catalog() {
		if s.Help == "" || (s.Kind == "branch") != (s.Operand != "") || (s.Kind == "preset") != (s.Chain != "") {
			t.Errorf("incomplete: %+v", s)
		}
		for _, p := range s.Params {
			if p.Name == "" || p.Default == "" || p.Range == "" || p.Help == "" {
				t.Errorf("%s: incomplete: %+v", s.Name, p)
			}
		}
	}
}

func TestParseBorder(t *testing.T) {
	for name, want := range map[string]imageops.Border{
		"clamp": imageops.BorderClamp, "mirror": imageops.BorderMirror, "reflect101": imageops.BorderReflect101,
		"wrap": imageops.BorderWrap, "zero": imageops.BorderZero,
	} {
		if got, err := imageops.ParseBorder(" " + strings.ToUpper(name)); err != nil || got != want || got.String() != name {
			t.Errorf("%s gives %v, %v", name, got, err)
		}
	}
	if _, err := imageops.ParseBorder("reflect"); err == nil || !strings.Contains(err.Error(), "reflect101") {
		t.Errorf("got %v, want the list of borders", err)
	}
}
