package bench

import (
	"encoding/json"
	"io"
)

// PeersFlag makes the command answer with [WriteForPeers]. It is hidden, since it
// serves the scripts in the top-level folder bench and changes with them.
const PeersFlag = "for-peers"

// WriteForPeers prints cases and results as JSON, with what a peer needs to work on the same data.
func WriteForPeers(w io.Writer, cases []Case, results []Result) error {
	type peerCase struct {
		Case
		Workload *WorkloadSpec `json:"workload,omitempty"`
	}
	type peerResult struct {
		Result
		Fingerprint uint32 `json:"fingerprint,omitempty"`
	}
	var answer struct {
		Cases   []peerCase   `json:"cases,omitempty"`
		Results []peerResult `json:"results,omitempty"`
	}
	for _, c := range cases {
		answer.Cases = append(answer.Cases, peerCase{c, c.Workload})
	}
	for _, r := range results {
		answer.Results = append(answer.Results, peerResult{r, r.Fingerprint})
	}
	return json.NewEncoder(w).Encode(answer)
}
