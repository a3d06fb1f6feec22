package encode

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/table"
)

// ShortArray is the length beyond which an array's elements mean little one by one.
const ShortArray = 32

// Format spells a value or a mean of element m, in the source's units.
func (c *Column) Format(x float64, m int) string { return c.kind.format(c, x, m) }

// Name spells a vector as a whole, as for a colour. It is empty if the elements say more.
func (c *Column) Name(vector []float64) string { return c.kind.name(vector) }

// ElementName is the column's name, followed for a vector by the place of element m.
func (c *Column) ElementName(m int) string {
	if c.Form() == Quantity {
		return c.Source.Name
	}
	return fmt.Sprintf("%s[%d]", c.Source.Name, m+1)
}

// FormatShare spells a share from 0 to 1 as a percentage.
func FormatShare(share float64) string { return strconv.FormatFloat(100*share, 'f', 0, 64) + "%" }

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
	case TraitsOf(s.Type).Dated:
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
	for j := 0; j < len(r.Cells) && len(shown) < most; j++ {
		c, in := &r.Plan.Columns[j], &r.Cells[j]
		switch {
		case c.Form() == Quantity:
			numbers := make([]float64, count)
			for i := range numbers {
				numbers[i] = in.Numbers[r.Place(i)]
			}
			shown = append(shown, Shown{Name: c.Source.Name, Type: c.Type, Clock: c.Clock(), Numbers: numbers})
		case c.Source.Kind == table.Bytes, c.Form() == Vector && c.Name(c.Mean) == "":
			if c.Length <= ShortArray {
				shown = append(shown, r.showElements(c, in)...)
			}
		default:
			texts := make([]string, count)
			for i := range texts {
				texts[i] = c.Spell(in.Source, r.Place(i))
			}
			shown = append(shown, Shown{Name: c.Source.Name, Type: c.Type, Texts: texts})
		}
	}
	return shown[:min(most, len(shown))]
}

func (r *Rows) showElements(c *Column, in *Cells) []Shown {
	count, _ := r.Dims()
	shown, buf := make([]Shown, c.Length), make([]float64, c.Length)
	for m := range shown {
		shown[m] = Shown{Name: c.ElementName(m), Type: feature.Number, Numbers: make([]float64, count)}
	}
	for i := range count {
		if fill(buf, math.NaN()); in.Has(r.Place(i)) {
			in.Vectors.Copy(buf, r.Place(i))
		}
		for m, x := range buf {
			shown[m].Numbers[i] = x
		}
	}
	return shown
}

// Spell gives the text of a cell that is not a quantity, cut to a length that can be shown.
func (c *Column) Spell(v *table.Values, i int) string {
	const most = 200
	var text string
	switch {
	case v.IsNull(i):
	case c.Form() == Members:
		text = strings.Join(members(v, i), ", ")
	default:
		text = c.label(v, i)
	}
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}
