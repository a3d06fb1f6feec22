package encode

import (
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/spectral"
)

// Rows is a batch as package spectral reads it. A row is prepared when it is
// asked for, so wide data is never held as float64.
type Rows struct {
	plan    *Plan
	width   int
	count   int
	cells   []cells
	reasons []string  // Nil when every row can be used.
	lacking []float32 // The share of each row's weight that is missing; nil when none is.
	index   []int     // The rows of the batch that are shown; nil for all.
}

// Read presents a batch whose columns are the plan's, after [DecodeImages].
func (p *Plan) Read(b *table.Batch) *Rows {
	r := &Rows{plan: p, width: p.Width(), count: b.Rows, cells: make([]cells, len(p.Columns))}
	for j := range p.Columns {
		c := &p.Columns[j]
		r.cells[j] = c.read(&b.Columns[j], b.Rows, func(i int, problem string) { r.reject(i, c.Source.Name+" "+problem) })
	}
	r.weighMissing()
	if p.Distance == spectral.Haversine {
		r.checkPlaces()
	}
	return r
}

func (r *Rows) reject(i int, reason string) {
	if r.reasons == nil {
		r.reasons = make([]string, r.count)
	}
	if r.reasons[i] == "" {
		r.reasons[i] = reason
	}
}

// weighMissing fills in lacking, and rejects the rows that have nothing to go by.
func (r *Rows) weighMissing() {
	total, weighed := 0.0, 0
	for j := range r.plan.Columns {
		if w := r.plan.Columns[j].Weight; w > 0 {
			total, weighed = total+w, weighed+1
		}
	}
	var nulls []int32
	for j := range r.plan.Columns {
		c, in := &r.plan.Columns[j], &r.cells[j]
		whole := in.source.Null == nil && c.Source.Kind != table.Text && c.Type != feature.Category && len(in.source.Vectors.Missing) == 0
		if c.Weight <= 0 || whole {
			continue
		}
		for i := range r.count {
			share := 0.0
			if !in.has(i) || c.Type == feature.Category && in.numbers[i] == unknown && r.plan.Distance != spectral.Hamming {
				share = 1
			} else if in.vectors != nil && c.Length > 0 {
				share = float64(len(in.vectors.MissingIn(i))) / float64(c.Length)
			}
			if share == 0 {
				continue
			}
			if r.lacking == nil {
				r.lacking, nulls = make([]float32, r.count), make([]int32, r.count)
			}
			r.lacking[i] += float32(share * c.Weight / total)
			if !in.has(i) {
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

func (r *Rows) checkPlaces() {
	place := make([]float64, 2)
	for i := range r.count {
		if r.Reason(i) != "" {
			continue
		}
		switch r.encode(i, place); {
		case !finite(place):
			r.reject(i, "the latitude or the longitude is NULL")
		case math.Abs(place[0]) > 90:
			r.reject(i, "the latitude is not between -90 and 90")
		case math.Abs(place[1]) > 360:
			r.reject(i, "the longitude is not between -360 and 360")
		}
	}
}

// Subset shows only some rows of the batch.
func (r *Rows) Subset(index []int) *Rows {
	subset := *r
	subset.index = index
	return &subset
}

func (r *Rows) place(i int) int {
	if r.index != nil {
		return r.index[i]
	}
	return i
}

// Reason says why row i cannot be used. It is empty if the row can.
func (r *Rows) Reason(i int) string {
	if r.reasons == nil {
		return ""
	}
	return r.reasons[r.place(i)]
}

// Discount lowers the confidence of rows by how much of them had to be guessed.
func (r *Rows) Discount(a spectral.Assignments) {
	if r.lacking == nil && r.plan.Classes == nil {
		return
	}
	for i := range a.Confidence {
		row := r.place(i)
		if r.lacking != nil {
			a.Confidence[i] *= max(0, 1-r.lacking[row])
		}
		if r.plan.Classes != nil {
			a.Confidence[i] *= float32(r.plan.Classes.certainty(r, row))
		}
	}
}

// Dims implements [spectral.Rows].
func (r *Rows) Dims() (rows, columns int) {
	if r.index != nil {
		return len(r.index), r.width
	}
	return r.count, r.width
}

// Row implements [spectral.Rows].
func (r *Rows) Row(i int, buf []float64) []float64 {
	i = r.place(i)
	if r.reasons != nil && r.reasons[i] != "" {
		buf = slices.Grow(buf[:0], max(1, r.width))[:max(1, r.width)]
		fill(buf, math.NaN())
		return buf
	}
	if r.width == 0 {
		lo, hi := r.cells[0].vectors.Span(i)
		return r.cells[0].vectors.Wide[lo:hi:hi]
	}
	buf = slices.Grow(buf[:0], r.width)[:r.width]
	r.encode(i, buf)
	if r.lacking != nil && r.lacking[i] > 0 {
		r.plan.borrow(buf)
	}
	return buf
}

// encode prepares row i of the batch, with NaN where a value is missing.
func (r *Rows) encode(i int, dst []float64) {
	for j := range r.cells {
		c, in := &r.plan.Columns[j], &r.cells[j]
		switch {
		case c.Width == 0:
			continue
		case in.vectors != nil:
			c.encodeVector(in, i, dst[:c.Width])
		case c.Type == feature.Category:
			c.encodeCategory(in, i, dst[:c.Width], r.plan.Distance)
		case c.Blur > 0:
			dst[0] = c.Scale.Apply(in.numbers[i]+c.Blur*r.offset(i, j)) * c.Factor
		default:
			dst[0] = c.Scale.Apply(in.numbers[i]) * c.Factor
		}
		dst = dst[c.Width:]
	}
	if r.plan.Classes != nil {
		r.plan.Classes.encode(r, i, dst)
	}
}

func (c *Column) encodeVector(in *cells, i int, dst []float64) {
	switch {
	case !in.has(i):
		fill(dst, math.NaN())
	case c.Type == feature.Set:
		clear(dst)
		lo, hi := in.vectors.Span(i)
		for _, place := range in.vectors.Wide[lo:hi] {
			dst[int(place)] = c.Factor
		}
	default:
		if in.vectors.Copy(dst, i); c.Factor != 1 {
			for j := range dst {
				dst[j] *= c.Factor
			}
		}
	}
}

// encodeCategory puts two different values at a distance of Factor.
func (c *Column) encodeCategory(in *cells, i int, dst []float64, distance spectral.Distance) {
	code := in.numbers[i]
	switch {
	case code == unknown && distance == spectral.Hamming:
		// Only equality counts, so any number of its own will do.
		dst[0] = -1 - float64(xxh3.HashString(c.label(in.source, i))>>41)
	case !(code >= 0):
		fill(dst, math.NaN())
	case len(dst) == 1:
		dst[0] = code * c.Factor
	default:
		clear(dst)
		if int(code) < len(dst) {
			dst[int(code)] = c.Factor / math.Sqrt2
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

func fill(dst []float64, x float64) {
	for i := range dst {
		dst[i] = x
	}
}
