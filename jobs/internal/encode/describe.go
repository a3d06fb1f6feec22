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
func (c *Column) Format(x float64, m int) string { return c.kind.format(c, c.Wrap(x), m) }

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
	case s.Dated():
		return formatTime(s.Numbers[i], s.Clock)
	}
	return FormatNumber(s.Numbers[i])
}

// FormatNumber spells a value of a source.
func FormatNumber(x float64) string {
	// A real gains digits on its way to float64.
	if narrow := float32(x); float64(narrow) == x && math.Abs(x) < 1e6 {
		return strconv.FormatFloat(x, 'f', -1, 32)
	}
	return strconv.FormatFloat(x, 'g', 15, 64)
}

// Dated reports whether the numbers are seconds since 1970.
func (s *Shown) Dated() bool { return TraitsOf(s.Type).Dated }

// Show returns the source's values in the rows, in at most so many columns.
func (r *Rows) Show(most int) (shown []Shown) {
	count, _ := r.Dims()
	for j := 0; j < len(r.Cells) && len(shown) < most; j++ {
		c, in := &r.Plan.Columns[j], &r.Cells[j]
		s := Shown{Name: c.Source.Name, Type: c.Type, Clock: c.Clock()}
		if c.Source.Kind != table.Bytes && c.Form() != Quantity && (c.Form() != Vector || c.Name(c.Mean) != "") {
			for i := range count {
				s.Texts = append(s.Texts, c.spell(in, r.Place(i)))
			}
			shown = append(shown, s)
			continue
		}
		if c.Form() != Quantity {
			s.Type = feature.Number
		}
		for m := 0; m < len(c.Mean) && len(c.Mean) <= ShortArray; m++ {
			s.Name, s.Numbers = c.ElementName(m), make([]float64, count)
			for i := range count {
				s.Numbers[i] = in.element(r.Place(i), m)
			}
			shown = append(shown, s)
		}
	}
	return shown[:min(most, len(shown))]
}

// spell gives the text of a cell that is not a quantity, cut to a length that can be shown.
func (c *Column) spell(in *Cells, i int) string {
	const most = 200
	var text string
	switch v := in.Source; {
	case v.IsNull(i):
	case c.Form() == Category && in.Numbers[i] != Unknown:
		text = c.Levels[int(in.Numbers[i])]
	case c.Form() == Members:
		text = strings.Join(c.members(v, i), ", ")
	default:
		text = c.label(v, i)
	}
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}
