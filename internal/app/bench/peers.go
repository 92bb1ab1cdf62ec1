package bench

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// PeersFlag makes the command answer with [WriteForPeers]. It is hidden, since it
// serves the scripts in the top-level folder bench and changes with them.
const PeersFlag = "for-peers"

type peerResult struct {
	Result
	Fingerprint uint32              `json:"fingerprint,omitempty"`
	Arrays      map[string]RawArray `json:"arrays,omitempty"`
	BudgetUsed  float64             `json:"budget_used,omitempty"`
	Samples     *Samples            `json:"samples,omitempty"`
}

// WriteForPeers prints cases and results as JSON, with what a peer needs to work on the same data.
func WriteForPeers(w io.Writer, cases []Case, results []Result) error {
	type peerCase struct {
		Case
		Workload *WorkloadSpec `json:"workload,omitempty"`
	}
	var answer struct {
		Cases   []peerCase   `json:"cases,omitempty"`
		Results []peerResult `json:"results,omitempty"`
	}
	for _, c := range cases {
		answer.Cases = append(answer.Cases, peerCase{c, c.Workload})
	}
	for _, r := range results {
		answer.Results = append(answer.Results, peerResult{r, r.Fingerprint, r.Arrays, r.BudgetUsed, r.Samples})
	}
	return json.NewEncoder(w).Encode(answer)
}

// A RawArray is a file of samples without a header, as NumPy would describe it.
type RawArray struct {
	File  string `json:"file"`
	Type  string `json:"type"`
	Shape []int  `json:"shape"`
}

// save writes the case's inputs and its output for the peers. A table becomes float64,
// with the columns that bench/analysis_peer.py names.
func (b *analysisBenchmark) save(ctx context.Context, got *outcome, result *Result) (err error) {
	result.Arrays = map[string]RawArray{}
	write := func(role, sample string, data []byte, shape ...int) {
		file := b.resultPath(b.Name + result.Tune + "-" + role)
		result.Arrays[role] = RawArray{file, sample, shape}
		err = errors.Join(err, ctx.Err(), os.WriteFile(file, data, 0o666))
	}
	for role, img := range map[string]*imageops.Image{"input": b.in, "intensity": b.intensity, "output": got.image} {
		if img != nil && img.IsVolume() {
			write(role, numPyTypes[img.Depth], img.Pix, img.Slices, img.Height, img.Width)
		} else if img != nil && img.Channels > 1 {
			write(role, numPyTypes[img.Depth], img.Pix, img.Height, img.Width, img.Channels)
		} else if img != nil {
			write(role, numPyTypes[img.Depth], img.Pix, img.Height, img.Width)
		}
	}
	if got.table != nil {
		var cells []float64
		for o := range got.table.All() {
			v := o.Intensities[0]
			cells = append(cells, float64(o.Label), float64(o.Pixels), o.Centroid[0], o.Centroid[1], o.Major, o.Minor, v.Mean, v.Min, v.Max)
		}
		write("output", "float64", dtype.Bytes(cells), got.table.Len(), 9)
	}
	result.File = result.Arrays["output"].File
	return err
}

var numPyTypes = map[imageops.Depth]string{
	imageops.Uint8: "uint8", imageops.Uint16: "uint16", imageops.Uint32: "uint32", imageops.Float32: "float32",
}
