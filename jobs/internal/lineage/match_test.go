package lineage

import (
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/jobs/internal/profile"
	"github.com/fiedlerdb/fiedler/jobs/internal/saved"
	"github.com/fiedlerdb/fiedler/spectral"
)

// moved makes rows from counts by old label, then new label. The old model knows none of them.
func moved(counts [][]int) Rows {
	rows := Rows{Sample: &profile.Sample{}}
	for old, to := range counts {
		for label, n := range to {
			if n > 0 {
				rows.ByKey, rows.Cluster, rows.Copies = append(rows.ByKey, old+1), append(rows.Cluster, int32(label+1)), append(rows.Copies, float64(n))
			}
		}
	}
	return rows
}

func TestEventsFollowTheRows(t *testing.T) {
	for want, counts := range map[string][][]int{
		"cluster 4 continued; cluster 7 continued":          {{5, 95}, {90, 10}},
		"cluster 4 split into 4 and 9; cluster 7 continued": {{60, 0, 40}, {0, 100, 0}},
		"clusters 4 and 7 merged into 7":                    {{90}, {100}},
		"cluster 4 vanished; cluster 7 continued":           {{0}, {100}},
	} {
		before := &saved.Model{Clusters: []saved.Cluster{{ID: 4, Size: 100}, {ID: 7, Size: 100}}}
		now := &saved.Model{Summary: spectral.Summary{K: len(counts[0])}}
		history, _ := Match(before, now, moved(counts), nil, 9).History(now, func() ([]Move, error) { return nil, nil })
		var texts []string
		for _, event := range history.Events {
			texts = append(texts, event.Text)
		}
		if got := strings.Join(texts, "; "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
