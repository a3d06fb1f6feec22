package encode

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/topics"
	"github.com/fiedlerdb/fiedler/jobs/internal/words"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

func init() {
	register(feature.Words, prose{}, Traits{Form: Opaque, Kinds: []table.Kind{table.Text}, Distance: spectral.Cosine, Slow: true})
}

// prose is free text. Its vector leans towards the axes of the topics that
// [LearnTopics] finds, and its number is how well it fits the best of them.
// Several such columns are one text, which the first reads and the others only name.
type prose struct{ array }

// IsProse reports whether a column's values are free text, and not names or codes.
func (d *Draft) IsProse(s *Sample) bool {
	return d.LooksLike(s) == feature.Text && words.IsProse(textsOf(d.Values))
}

// fit leaves the topics for later, since only a column that is chosen is worth them.
func (prose) fit(*Draft, *Sample, spectral.Distance) {}

// LearnTopics fits columns of words as one text. The first gets the topics.
func LearnTopics(ctx context.Context, drafts []*Draft, s *Sample, o topics.Options) (*topics.Result, error) {
	d, values := drafts[0], make([]*table.Values, len(drafts))
	for j, other := range drafts {
		if values[j] = other.Values; j > 0 {
			other.With, other.Note = d.Source.Name, "read with "+d.Source.Name
		}
	}
	joined := joinTexts(values, s.Batch.Rows)
	found, err := topics.Fit(ctx, textsOf(joined), s.Copies, o)
	if errors.Is(err, topics.ErrTooFew) {
		return nil, spec.Refuse("column %q has too few different texts with words in common for %d topics", d.Source.Name, o.MinK).
			Advise("ask for fewer clusters or, for names and codes, use distance edit")
	} else if err != nil {
		return nil, err
	}
	d.Topics, d.Length = found.Model, max(2, found.Model.K) // A direction takes two numbers.
	d.Edges = []float64{float64(d.Topics.Weak)}
	d.Cells = d.read(joined, s.Batch.Rows, nil)
	d.Cells.Source = d.Values
	d.sampled = new(d.Cells)
	d.measureVector(s)
	return found, nil
}

func (e prose) restore(c *Column) error {
	if c.Topics == nil {
		return consistent(c, c.With != "" && c.Length == 0 && c.Width == 0)
	}
	return errors.Join(e.array.restore(c), consistent(c, c.Topics.Restore() && c.Length == max(2, c.Topics.K) && len(c.Edges) == 1))
}

func (prose) read(c *Column, v *table.Values, rows int, _ rejecter) Cells {
	cells := Cells{Vectors: &table.Vectors{Narrow: make([]float32, rows*c.Length), Ends: make([]int, rows)}, absent: make([]bool, rows)}
	for i := range rows {
		cells.Vectors.Ends[i], cells.absent[i] = (i+1)*c.Length, len(v.Blobs.At(i)) == 0
	}
	if c.Topics == nil {
		return cells
	}
	cells.Numbers = make([]float64, rows)
	// The work is bounded by the batch, and nothing in it can fail.
	_ = parallel.ForEach(context.Background(), rows, 128, func() func(lo, hi int) {
		reader := c.Topics.NewReader()
		return func(lo, hi int) {
			for i := lo; i < hi; i++ {
				reading := reader.Read(cells.Vectors.Narrow[i*c.Length:][:c.Topics.K], v.Blobs.At(i))
				if cells.Numbers[i] = float64(reading.Score); math.IsNaN(reading.Known) {
					cells.Numbers[i], cells.absent[i] = math.NaN(), true
				}
			}
		}
	})
	return cells
}

// readWords reads column j, which has topics, with the columns that are read with it.
func (p *Plan) readWords(j int, b *table.Batch) Cells {
	c, own := &p.Columns[j], &b.Columns[j]
	// A fit reads its sample several times, and reading long texts is most of its work.
	if s := c.sampled; s != nil && len(own.Blobs.Ends) == len(s.Numbers) && &own.Blobs.Ends[0] == &s.Source.Blobs.Ends[0] {
		return *s
	}
	cells := c.read(p.joined(j, b), b.Rows, nil)
	cells.Source = own
	return cells
}

// Texts gives the texts of column j, each followed by those of the columns that are read with it.
func (p *Plan) Texts(j int, b *table.Batch) [][]byte { return textsOf(p.joined(j, b)) }

func (p *Plan) joined(j int, b *table.Batch) *table.Values {
	values := []*table.Values{&b.Columns[j]}
	for other := range p.Columns {
		if p.Columns[other].With == p.Columns[j].Source.Name {
			values = append(values, &b.Columns[other])
		}
	}
	return joinTexts(values, b.Rows)
}

func textsOf(v *table.Values) [][]byte {
	texts := make([][]byte, len(v.Blobs.Ends))
	for i := range texts {
		texts[i] = v.Blobs.At(i)
	}
	return texts
}

func joinTexts(values []*table.Values, rows int) *table.Values {
	if len(values) == 1 {
		return values[0]
	}
	var joined table.Values
	var text []byte
	for i := range rows {
		text = text[:0]
		for _, v := range values {
			if part := v.Blobs.At(i); len(part) > 0 && len(text) < words.MaxBytes {
				text = append(append(text, part[:min(len(part), words.MaxBytes)]...), '\n')
			}
		}
		joined.Blobs.Append(text)
	}
	return &joined
}

// OnlyWords reports whether the plan's rows are the topics of one text, and nothing else.
func (p *Plan) OnlyWords() bool {
	return p.Columns[0].Topics != nil && !slices.ContainsFunc(p.Columns[1:], func(c Column) bool { return c.With == "" })
}

// flagStrange makes outliers of the rows whose text has no known word, or is like no topic.
func (r *Rows) flagStrange(a spectral.Assignments) {
	for j := range r.Cells {
		c := &r.Plan.Columns[j]
		for i := 0; c.Topics != nil && c.Weight > 0 && i < len(a.Labels); i++ {
			if fit := float32(r.Cells[j].Numbers[r.Place(i)]) / c.Topics.Least; fit < 1 && a.Labels[i] != 0 {
				a.Outlier[i] = true
				a.Confidence[i] *= fit * fit
			}
		}
	}
}

// ClipTexts cuts the texts of a column to what is read of words, so that a
// sample of very long ones stays small.
func ClipTexts(v *table.Values) {
	long := false
	for i := range v.Blobs.Ends {
		long = long || len(v.Blobs.At(i)) > words.MaxBytes
	}
	if !long {
		return
	}
	var clipped table.Blobs
	for i := range v.Blobs.Ends {
		text := v.Blobs.At(i)
		clipped.Append(text[:min(len(text), words.MaxBytes)])
	}
	v.Blobs = clipped
}
