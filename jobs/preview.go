package jobs

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/jobs/internal/profile"
	"github.com/fiedlerdb/fiedler/jobs/internal/saved"
	"github.com/fiedlerdb/fiedler/spectral"
)

// The size of a preview.
const (
	previewRows     = 5000
	previewValues   = 500_000 // Wide rows are fewer,
	previewFewest   = 500     // down to this many.
	previewQuota    = 20      // Rows of each cluster, if it has them.
	previewOutliers = 50
)

// preview is a few thousand labelled rows. They stand for a version when it is
// matched with the one before, and they become its sample to plot.
type preview struct {
	key     []string     // The columns that spell the keys.
	batch   *table.Batch // For a graph, only keys.
	copies  []float64
	weights []float64 // How many rows of the source each stands for.
	spectral.Assignments
	embedding [][]float32

	rows    *encode.Rows // Nil for a graph.
	columns []encode.Shown
	edges   []spectral.Edge // Only for a graph.
}

// preview takes rows of the sample, and of far, which holds outliers that the sample may lack.
func (c *clustering) preview(ctx context.Context, p *prepared, result *spectral.Result, far *table.Batch) (*preview, error) {
	plan := c.model.Features
	limit := min(previewRows, max(previewFewest, previewValues/max(1, plan.Width())))
	chosen, weights := weighPreview(result, p.Copies, p.Total, choosePreview(result.Assignments, limit, make([]int, result.K)), limit)
	refs := p.Batch.Refs(chosen)
	v := newPreview(result, chosen)
	v.key, v.copies, v.weights = c.key.names(), seq.Pick(p.Copies, chosen), weights

	if far != nil && far.Rows > 0 {
		a, err := c.model.ClassifyRows(ctx, plan.Read(far))
		if err != nil {
			return nil, err
		}
		taken, sizes := map[string]bool{}, make([]int, result.K)
		for i, row := range chosen {
			taken[string(p.Batch.Keys.At(row))] = true
			sizes[v.Labels[i]-1]++
		}
		for _, row := range choosePreview(a, 0, sizes) {
			if !taken[string(far.Keys.At(row))] {
				refs = append(refs, table.Ref{Batch: far, Row: row})
				v.Labels, v.Confidence = append(v.Labels, a.Labels[row]), append(v.Confidence, a.Confidence[row])
				v.Outlier, v.copies, v.embedding = append(v.Outlier, a.Outlier[row]), append(v.copies, 1), append(v.embedding, nil)
				v.weights = append(v.weights, 1)
			}
		}
	}
	v.batch = table.Gather(refs)
	v.rows = plan.Read(v.batch)
	v.columns = v.rows.Show(previewValues / min(limit, max(1, v.batch.Rows)))
	return v, nil
}

// choosePreview takes the first usable rows up to limit, then more of the
// clusters whose sizes are under the quota, then the most remote outliers.
func choosePreview(a spectral.Assignments, limit int, sizes []int) (chosen []int) {
	quota := max(3, min(previewQuota, previewRows/len(sizes)))
	var outliers []int
	for i, label := range a.Labels {
		switch {
		case label == 0:
		case len(chosen) < limit || sizes[label-1] < quota:
			chosen = append(chosen, i)
			sizes[label-1]++
		case a.Outlier[i]:
			outliers = append(outliers, i)
		}
	}
	slices.SortStableFunc(outliers, func(i, j int) int { return cmp.Compare(a.Remoteness[j], a.Remoteness[i]) })
	return append(chosen, outliers[:min(previewOutliers, len(outliers))]...)
}

// weighPreview adds the rows that have too many copies to be left to chance, and
// says how many of the source's total rows each chosen one stands for. Those rows
// and the outliers stand for themselves, and the others share the rest of their cluster.
func weighPreview(result *spectral.Result, copies []float64, total int64, chosen []int, limit int) ([]int, []float64) {
	sampled := floats.Sum(copies)
	heavy := func(row int) bool { return copies[row] > max(2, 10*sampled/float64(limit)) }
	taken := make([]bool, len(copies))
	for _, row := range chosen {
		taken[row] = true
	}
	own := func(row int) bool { return heavy(row) || taken[row] && result.Outlier[row] }
	all, some, certain := make([]float64, result.K+1), make([]float64, result.K+1), 0.0 // By label.
	for row, label := range result.Labels[:len(copies)] {
		switch {
		case heavy(row):
			if certain += copies[row]; label > 0 && !taken[row] {
				chosen = append(chosen, row)
			}
		case own(row):
		case taken[row]:
			some[label] += copies[row]
			fallthrough
		default:
			all[label] += copies[row]
		}
	}
	weights := seq.Pick(copies, chosen)
	for i, row := range chosen {
		if label := result.Labels[row]; !own(row) {
			weights[i] *= all[label] / some[label]
		}
		if !heavy(row) {
			weights[i] *= max(1, (float64(total)-certain)/(sampled-certain))
		}
	}
	return chosen, weights
}

// newPreview holds what a fit says about some of its rows.
func newPreview(result *spectral.Result, chosen []int) *preview {
	v := &preview{embedding: make([][]float32, len(chosen))}
	v.Labels, v.Confidence, v.Outlier = seq.Pick(result.Labels, chosen), seq.Pick(result.Confidence, chosen), seq.Pick(result.Outlier, chosen)
	places := make([]int32, len(result.Labels))
	for i, row := range chosen {
		places[row] = int32(i + 1)
	}
	for at, row := range result.Embedded {
		if row >= 0 && row < len(places) && places[row] > 0 && result.Embedding != nil {
			v.embedding[places[row]-1] = seq.Map(mat.Row(nil, at, result.Embedding), func(x float64) float32 { return float32(x) })
		}
	}
	return v
}

// sample is the preview as a model stores it.
func (v *preview) sample(keys []string, m *saved.Model) profile.Sample {
	s := profile.Sample{
		Keys: keys, Copies: v.copies, Weights: v.weights, Cluster: m.IDs(v.Labels),
		Confidence: v.Confidence, Outlier: v.Outlier, Embedding: v.embedding, Edges: v.edges,
	}
	if v.rows == nil {
		return s
	}
	s.Columns, s.Written, s.Width = v.columns, v.batch, v.rows.Plan.Width()
	s.Features = make([][]float64, len(keys))
	for i := range keys {
		s.Features[i] = v.rows.Row(i, nil)
		if thumbnail := v.rows.Thumbnail(i); len(thumbnail) > 0 {
			if s.Thumbnails == nil {
				s.Thumbnails = make([][]byte, len(keys))
			}
			s.Thumbnails[i] = thumbnail
		}
	}
	return s
}
