package encode

import (
	"math"
	"slices"
)

// The widths of a quantity that is encoded around: a point on a circle or, for a
// longitude with its latitude, on a sphere. Near points are as far apart as
// their values, and far ones by the chord between them.
const (
	circle = 2
	sphere = 3
)

// GoAround encodes a quantity that has a Period as a point on a circle.
func (c *Column) GoAround() { c.Width = circle }

// GoAroundWith encodes a longitude and its latitude together, as a point on a sphere.
func (c *Column) GoAroundWith(latitude *Column) { c.Width, latitude.Width = sphere, 0 }

// Spread is the root mean square distance of a quantity's points on its circle
// from their centre, taking them to be normal: r √(1 - exp(-σ²/r²)).
func (c *Column) Spread() float64 {
	radius, angle := c.Period/(2*math.Pi), c.angle(c.Deviation[0])
	return radius * math.Sqrt(-math.Expm1(-angle*angle))
}

func (c *Column) angle(x float64) float64 { return 2 * math.Pi * x / c.Period }

func (c *Column) encodeAround(x float64, in *Cells, i int, dst []float64) {
	radius := c.Period / (2 * math.Pi) / c.Scale.Spread * c.Factor
	if len(dst) == sphere {
		sin, cos := math.Sincos(c.angle(in.latitudes[i]))
		dst[2], radius = radius*sin, radius*cos
	}
	sin, cos := math.Sincos(c.angle(x))
	dst[0], dst[1] = radius*cos, radius*sin
}

// latitude returns the place of a longitude's latitude, or -1.
func (p *Plan) latitude(c *Column) int {
	if c.Latitude == "" {
		return -1
	}
	return slices.IndexFunc(p.Columns, func(other Column) bool { return other.Source.Name == c.Latitude && other.Form() == Quantity })
}

func (r *Rows) linkLatitudes() {
	for j := range r.Cells {
		if place := r.Plan.latitude(&r.Plan.Columns[j]); place >= 0 {
			r.Cells[j].latitudes = r.Cells[place].Numbers
		}
	}
}

// measureAround finds the circular mean, and the deviation from it the short way round.
func (d *Draft) measureAround(s *Sample) {
	drawn := slices.DeleteFunc(s.Drawn(d.Cells.Numbers), math.IsNaN)
	sums := make([]float64, circle)
	for _, x := range drawn {
		d.addAround(sums, x, 1)
	}
	d.Mean[0], d.Deviation[0] = d.meanAround(sums), 0
	for _, x := range drawn {
		d.Deviation[0] += math.Pow(d.Near(x, d.Mean[0])-d.Mean[0], 2) / float64(len(drawn))
	}
	d.Deviation[0] = math.Sqrt(d.Deviation[0])
}

func (c *Column) addAround(sums []float64, x, weight float64) {
	sin, cos := math.Sincos(c.angle(x))
	sums[0] += weight * cos
	sums[1] += weight * sin
}

func (c *Column) meanAround(sums []float64) float64 {
	return c.Wrap(math.Atan2(sums[1], sums[0]) / (2 * math.Pi) * c.Period)
}

// Near returns x or, if the column wraps around, the equal value that is nearest to center.
func (c *Column) Near(x, center float64) float64 {
	if c.Period == 0 {
		return x
	}
	return x - c.Period*math.Round((x-center)/c.Period)
}

// Wrap returns x as the source would write it: from 0 to the period or, if
// the source's values are not, as far on either side of 0.
func (c *Column) Wrap(x float64) float64 {
	if c.Signed {
		return c.Near(x, 0)
	}
	return c.Near(x, c.Period/2*(1-1e-12))
}
