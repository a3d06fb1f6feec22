package encode

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/lucasb-eyer/go-colorful"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/table"
)

// format spells a mean of element m, to the digits that its spread makes worth reading.
func (c *Column) format(x float64, m int) string {
	if c.Type == feature.Date {
		if c.Deviation[m] > 3*24*60*60 {
			x -= math.Mod(x, 24*60*60)
		}
		return formatTime(x, c.clock())
	}
	spread := c.Deviation[m]
	if size := math.Abs(x); !(spread > 1e-6 && size < 1e15) {
		return strconv.FormatFloat(x, 'g', 4, 64)
	}
	decimals := max(0, 1-int(math.Floor(math.Log10(spread))))
	unit := math.Pow10(decimals)
	return formatNumber(math.Round(x*unit)/unit + 0) // Adding 0 drops the sign of -0.
}

func formatNumber(x float64) string { return humanize.Commaf(x) }

func formatShare(share float64) string { return strconv.FormatFloat(100*share, 'f', 0, 64) + "%" }

// clock reports whether the column holds times of day.
func (c *Column) clock() bool {
	return strings.HasPrefix(c.Source.Type, "time") && !strings.HasPrefix(c.Source.Type, "timestamp")
}

func formatTime(seconds float64, clock bool) string {
	t := time.Unix(int64(seconds), 0).UTC()
	if clock {
		return t.Format(time.TimeOnly)
	}
	return strings.TrimSuffix(t.Format(time.DateTime), " 00:00:00")
}

func formatColor(lab []float64) string {
	return colorful.Lab(lab[0]/labUnit, lab[1]/labUnit, lab[2]/labUnit).Clamped().Hex()
}

// Shown is one column of some rows, as people read it. A short array gives one
// for each element, and a long one or an image none.
type Shown struct {
	Name    string       `json:"name"`
	Type    feature.Type `json:"type"`
	Clock   bool         `json:"clock"`   // The dates are times of day.
	Numbers []float64    `json:"numbers"` // For Number and Date; NaN is NULL.
	Texts   []string     `json:"texts"`   // For the other types; empty is NULL.
}

// Text spells the value in row i. It is empty for NULL.
func (s *Shown) Text(i int) string {
	switch {
	case s.Numbers == nil:
		return s.Texts[i]
	case math.IsNaN(s.Numbers[i]):
		return ""
	case s.Type == feature.Date:
		return formatTime(s.Numbers[i], s.Clock)
	}
	// A real gains digits on its way to float64.
	if narrow := float32(s.Numbers[i]); float64(narrow) == s.Numbers[i] && math.Abs(s.Numbers[i]) < 1e6 {
		return strconv.FormatFloat(s.Numbers[i], 'f', -1, 32)
	}
	return strconv.FormatFloat(s.Numbers[i], 'g', 15, 64)
}

// Show returns the source's values in the rows, in at most so many columns.
func (r *Rows) Show(most int) []Shown {
	var shown []Shown
	count, _ := r.Dims()
	for j := 0; j < len(r.cells) && len(shown) < most; j++ {
		c, in := &r.plan.Columns[j], &r.cells[j]
		switch {
		case c.scalar():
			numbers := make([]float64, count)
			for i := range numbers {
				numbers[i] = in.numbers[r.place(i)]
			}
			shown = append(shown, Shown{Name: c.Source.Name, Type: c.Type, Clock: c.clock(), Numbers: numbers})
		case c.Type == feature.Array || c.Type == feature.Embedding || c.Type == feature.Image:
			if c.Length <= shortArray {
				shown = append(shown, r.showElements(c, in)...)
			}
		default:
			texts := make([]string, count)
			for i := range texts {
				texts[i] = c.spell(in.source, r.place(i))
			}
			shown = append(shown, Shown{Name: c.Source.Name, Type: c.Type, Texts: texts})
		}
	}
	return shown[:min(most, len(shown))]
}

func (r *Rows) showElements(c *Column, in *cells) []Shown {
	count, _ := r.Dims()
	shown, buf := make([]Shown, c.Length), make([]float64, c.Length)
	for m := range shown {
		shown[m] = Shown{Name: c.elementName(m), Type: feature.Number, Numbers: make([]float64, count)}
	}
	for i := range count {
		if fill(buf, math.NaN()); in.has(r.place(i)) {
			in.vectors.Copy(buf, r.place(i))
		}
		for m, x := range buf {
			shown[m].Numbers[i] = x
		}
	}
	return shown
}

func (c *Column) spell(v *table.Values, i int) string {
	const most = 200
	var text string
	switch {
	case v.IsNull(i):
	case c.Type == feature.Set:
		text = strings.Join(members(v, i), ", ")
	default:
		text = c.label(v, i)
	}
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}

// Thumbnail returns the thumbnail of row i's first image, if it has one.
func (r *Rows) Thumbnail(i int) []byte {
	for j := range r.cells {
		if in := &r.cells[j]; r.plan.Columns[j].Type == feature.Image && in.has(r.place(i)) {
			return in.source.Blobs.At(r.place(i))
		}
	}
	return nil
}
