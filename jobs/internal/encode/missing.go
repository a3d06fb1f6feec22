package encode

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/ablation"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/spectral"
)

// A donor's kin are so many of the nearest, less those that are so many times as
// far as the first, and may be of another cluster.
const (
	maxKin   = 8
	kinReach = 3
)

var blending = ablation.New("columns: missing amounts are drawn between donors")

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
		if r.Plan.OnlyWords() && !r.Cells[0].Has(i) {
			r.reject(i, r.Plan.Columns[0].Source.Name+" is empty, or has no words")
		} else if int(n) == weighed {
			r.reject(i, "every feature is NULL")
		}
	}
}

// donors picks the most complete rows, and fills what each lacks
// from the nearest of the others that has it.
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
	filled := slices.Clone(donors)
	for d, donor := range donors {
		if !floats.HasNaN(donor) {
			continue
		}
		nearest, _ := byLikeness(donor, donors)
		filled[d] = slices.Clone(donor)
		for j, x := range donor {
			if !math.IsNaN(x) {
				continue
			}
			filled[d][j] = 0
			if i := slices.IndexFunc(nearest, func(e int) bool { return !math.IsNaN(donors[e][j]) }); i >= 0 {
				filled[d][j] = donors[nearest[i]][j]
			}
		}
	}
	return filled
}

// findKin lists for each donor those that are like it, itself among them.
func (p *Plan) findKin() (kin [][]int) {
	for _, donor := range p.Donors {
		near, squares := byLikeness(donor, p.Donors)
		near = near[:1+min(maxKin, len(p.Donors)/16)]
		if first := slices.IndexFunc(near, func(e int) bool { return squares[e] > 0 }); first >= 0 {
			limit := kinReach * kinReach * squares[near[first]]
			near = slices.DeleteFunc(near, func(e int) bool { return squares[e] > limit })
		}
		kin = append(kin, slices.Clone(near))
	}
	return kin
}

// byLikeness orders rows by their mean squared difference from one, in the values that both have.
func byLikeness(one []float64, rows [][]float64) (order []int, squares []float64) {
	order, squares = seq.UpTo[int](len(rows)), make([]float64, len(rows))
	for i, row := range rows {
		sum, n := 0.0, 0.0
		for j, x := range row {
			if d := x - one[j]; d == d {
				sum, n = sum+d*d, n+1
			}
		}
		if squares[i] = sum / n; n == 0 {
			squares[i] = math.Inf(1)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(squares[a], squares[b]), a-b) })
	return order, squares
}

// borrow replaces a row's NaNs by the values of the nearest donor. Unlike a
// mean, which may lie between the clusters, that keeps the row among its like.
func (r *Rows) borrow(i int, row []float64) {
	p := r.Plan
	nearest, least := 0, math.Inf(1)
	exact := p.Distance == spectral.Hamming
	for place, donor := range p.Donors {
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
			nearest, least = place, sum
		}
	}
	if p.Blends && !exact && p.Distance != spectral.Jaccard {
		r.blend(i, row, p.kin()[nearest])
	}
	for j, x := range row {
		if math.IsNaN(x) {
			row[j] = p.Donors[nearest][j]
		}
	}
}

// blend draws each missing amount of row i from between those of two donors. If rows
// shared one donor's values exactly, they would form a clump that passes for a cluster.
func (r *Rows) blend(i int, row []float64, kin []int) {
	var source rand.PCG
	source.Seed(r.hash(i, -1), 0)
	at := 0
	for j := range r.Plan.Columns {
		c := &r.Plan.Columns[j]
		amount := c.Form() == Vector || c.Form() == Quantity && c.Bins() > 2
		for m := at; amount && m < at+c.Width; m++ {
			if math.IsNaN(row[m]) {
				random := source.Uint64()
				a, b := r.Plan.Donors[kin[int(random&0xffff)%len(kin)]][m], r.Plan.Donors[kin[int(random>>16&0xffff)%len(kin)]][m]
				row[m] = a + (b-a)*float64(random>>32)/(1<<32)
			}
		}
		at += c.Width
	}
}
