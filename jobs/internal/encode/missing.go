package encode

import (
	"cmp"
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/spectral"
)

// weighMissing fills in lacking, and rejects the rows that have nothing to go by.
func (r *Rows) weighMissing() {
	total, weighed := 0.0, 0
	for j := range r.Plan.Columns {
		if w := r.Plan.Columns[j].Weight; w > 0 {
			total, weighed = total+w, weighed+1
		}
	}
	var nulls []int32
	for j := range r.Plan.Columns {
		c, in := &r.Plan.Columns[j], &r.Cells[j]
		whole := in.Source.Null == nil && c.Source.Kind != table.Text && c.Form() != Category && len(in.Source.Vectors.Missing) == 0
		if c.Weight <= 0 || whole {
			continue
		}
		for i := range r.Count {
			share := 0.0
			if !in.Has(i) || c.Form() == Category && in.Numbers[i] == Unknown && r.Plan.Distance != spectral.Hamming {
				share = 1
			} else if in.Vectors != nil && c.Length > 0 {
				share = float64(len(in.Vectors.MissingIn(i))) / float64(c.Length)
			}
			if share == 0 {
				continue
			}
			if r.lacking == nil {
				r.lacking, nulls = make([]float32, r.Count), make([]int32, r.Count)
			}
			r.lacking[i] += float32(share * c.Weight / total)
			if !in.Has(i) {
				nulls[i]++
			}
		}
	}
	for i, n := range nulls {
		if int(n) == weighed {
			r.reject(i, "every feature is NULL")
		}
	}
}

// donors picks the most complete rows, and fills what they lack with means.
func (r *Rows) donors() [][]float64 {
	if r.width == 0 {
		return nil
	}
	var order []int
	for i := 0; i < r.Count && len(order) < 4*maxDraws; i++ {
		if r.Reason(i) == "" {
			order = append(order, i)
		}
	}
	if r.lacking != nil {
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(r.lacking[a], r.lacking[b]) })
	}
	donors := make([][]float64, min(len(order), 256, max(16, 1<<15/r.width)))
	for d := range donors {
		donors[d] = make([]float64, r.width)
		r.Encode(order[d], donors[d])
	}
	FillWithMeans(donors)
	return donors
}

// FillWithMeans replaces each NaN by the mean of its column.
func FillWithMeans(rows [][]float64) {
	for j := range rows[0] {
		mean, n := 0.0, 0.0
		for _, row := range rows {
			if !math.IsNaN(row[j]) {
				n++
				mean += (row[j] - mean) / n
			}
		}
		for _, row := range rows {
			if math.IsNaN(row[j]) {
				row[j] = mean
			}
		}
	}
}

// borrow replaces a row's NaNs by the values of the nearest donor. Unlike a
// mean, which may lie between the clusters, that keeps the row among its like.
func (p *Plan) borrow(row []float64) {
	nearest, least := p.Donors[0], math.Inf(1)
	exact := p.Distance == spectral.Hamming
	for _, donor := range p.Donors {
		sum := 0.0
		for j, x := range row {
			d := math.Abs(x - donor[j])
			if !(d > 0) {
				continue
			}
			if exact {
				d = 1
			}
			if sum += d * d; sum >= least {
				break
			}
		}
		if sum < least {
			nearest, least = donor, sum
		}
	}
	for j, x := range row {
		if math.IsNaN(x) {
			row[j] = nearest[j]
		}
	}
}
