package profile

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
)

const (
	ruleTerms    = 4    // Comparisons in a rule, at most.
	ruleElements = 32   // The columns that are tried for a cluster: those that single it out best alone.
	ruleLevels   = 6    // Values in one IN list.
	ruleText     = 100  // Bytes in a value.
	termGain     = 0.01 // What a comparison must add to the F1 score to stay.
)

// Rule is a short SQL condition on the source that picks out a cluster's rows.
type Rule struct {
	SQL       string  `json:"rule"`
	Precision float64 `json:"precision"` // The share of the rows that it picks that are in the cluster.
	Recall    float64 `json:"recall"`    // The share of the cluster's rows that it picks.
}

// operand is a column that a rule can compare.
type operand struct {
	element
	sql    string
	spread Spread   // Of a number.
	names  []string // A category's values, and each row's place among them. The first is NULL.
	codes  []int
}

// newOperand takes the values as SQL will see them: a model reads a slip of
// spelling as the usual one, and a code for "missing" as NULL.
func (s *Sample) newOperand(e element, sql string) *operand {
	o, written := &operand{element: e, sql: sql, names: []string{""}}, *e.Shown
	o.Shown = &written
	if s.Written != nil && len(e.column.Codes) > 0 {
		v := &s.Written.Columns[e.j]
		written.Numbers = slices.Clone(written.Numbers)
		for row := range written.Numbers {
			if !v.IsNull(row) {
				written.Numbers[row] = v.Numbers[row]
			}
		}
	}
	o.spread = s.Spread(written.Numbers)
	codes := map[string]int{"": 0}
	for row, text := range e.Texts {
		if s.Written != nil && e.column.Source.Kind == table.Text && text != "" {
			text = string(s.Written.Columns[e.j].Blobs.At(row))
		}
		if _, ok := codes[text]; !ok && len(text) <= ruleText {
			codes[text], o.names = len(o.names), append(o.names, text)
		}
		o.codes = append(o.codes, codes[text])
	}
	return o
}

// term is one comparison. NULL fails it, as in SQL.
type term struct {
	*operand
	levels []int // For a category, the values that pass.
	// For a number, those above the gap from lo to hi pass, or else those below it.
	lo, hi float64
	above  bool
}

func (t *term) passes(row int) bool {
	switch {
	case t.Numbers == nil:
		return slices.Contains(t.levels, t.codes[row])
	case t.above:
		return t.Numbers[row] >= t.hi
	}
	return t.Numbers[row] <= t.lo
}

// operands lists the columns that rules can compare.
func (s *Sample) operands(plan *encode.Plan) (operands []*operand) {
	for _, e := range s.elements(plan) {
		if sql := e.expression(); sql != "" {
			operands = append(operands, s.newOperand(e, sql))
		}
	}
	return operands
}

// search looks for the conjunction with the best F1 score for one cluster.
type search struct {
	weights []float64
	inside  []float64 // The same for the cluster's rows, and 0 for the others.
	size    float64
}

func newSearch(s *Sample, id int32) *search {
	inside := slices.Clone(s.Weighted())
	for row, cluster := range s.Cluster {
		if cluster != id {
			inside[row] = 0
		}
	}
	return &search{s.Weighted(), inside, floats.Sum(inside)}
}

// picked is the weight of some rows, and of those among them that are in the cluster.
type picked struct{ rows, hits float64 }

func (s *search) f1(p picked) float64 { return 2 * p.hits / (p.rows + s.size) }

func (s *search) count(p *picked, row int) {
	p.rows, p.hits = p.rows+s.weights[row], p.hits+s.inside[row]
}

// apply finds the rows that pass all the terms.
func (s *search) apply(terms []term) (passed []bool, p picked) {
	passed = slices.Repeat([]bool{true}, len(s.weights))
	for _, t := range terms {
		for row, sofar := range passed {
			passed[row] = sofar && t.passes(row)
		}
	}
	for row := range passed {
		if passed[row] {
			s.count(&p, row)
		}
	}
	return passed, p
}

// rule is nil if no column helps. It adds the best term a few times, and then chooses each again given the
// others, since an early one gives up recall for precision that later ones bring.
func (s *search) rule(operands []*operand) *Rule {
	if s.size == floats.Sum(s.weights) {
		return &Rule{"true", 1, 1}
	}
	if len(operands) > ruleElements {
		all, _ := s.apply(nil)
		alone := map[*operand]float64{}
		for _, o := range operands {
			_, alone[o] = s.best([]*operand{o}, all)
		}
		operands = slices.SortedStableFunc(slices.Values(operands), func(a, b *operand) int { return cmp.Compare(alone[b], alone[a]) })[:ruleElements]
	}
	var terms []term
	var used []*operand
	add := func(operands []*operand) bool {
		passed, p := s.apply(terms)
		t, score := s.best(operands, passed)
		if score > s.f1(p) {
			terms = append(terms, t)
		}
		return score > s.f1(p)
	}
	for len(terms) < ruleTerms && add(operands) {
		if o := terms[len(terms)-1].operand; !slices.Contains(used, o) {
			used = append(used, o)
		}
	}
	if _, p := s.apply(terms); s.f1(p) < 1 {
		for range 2 * len(terms) {
			terms = terms[min(1, len(terms)):]
			add(used)
		}
	}
	_, p := s.apply(terms)
	for i := len(terms) - 1; i >= 0 && len(terms) > 1; i-- {
		fewer := slices.Delete(slices.Clone(terms), i, i+1)
		if _, without := s.apply(fewer); s.f1(without) > s.f1(p)-termGain {
			terms, p = fewer, without
		}
	}
	if len(terms) == 0 {
		return nil
	}
	slices.SortStableFunc(terms, func(a, b term) int { return cmp.Or(cmp.Compare(a.sql, b.sql), cmp.Compare(a.lo, b.lo)) })
	return &Rule{strings.Join(seq.Map(terms, term.String), " AND "), significant(p.hits/p.rows, 4), significant(p.hits/s.size, 4)}
}

// best finds the term that narrows the passed rows to the highest score.
func (s *search) best(operands []*operand, passed []bool) (best term, score float64) {
	for _, o := range operands {
		terms := s.cuts
		if o.Numbers == nil {
			terms = s.lists
		}
		for t, p := range terms(o, passed) {
			if f := s.f1(p); f > score {
				best, score = t, f
			}
		}
	}
	return best, score
}

// cuts yields both sides of each gap between a number's values.
func (s *search) cuts(o *operand, passed []bool) iter.Seq2[term, picked] {
	return func(yield func(term, picked) bool) {
		var all, below picked
		for _, row := range o.spread.rows {
			if passed[row] {
				s.count(&all, row)
			}
		}
		lo := math.Inf(1)
		for i, row := range o.spread.rows {
			if !passed[row] {
				continue
			}
			if hi := o.spread.values[i]; hi > lo && !(yield(term{o, nil, lo, hi, false}, below) &&
				yield(term{o, nil, lo, hi, true}, picked{all.rows - below.rows, all.hits - below.hits})) {
				return
			}
			s.count(&below, row)
			lo = o.spread.values[i]
		}
	}
}

// lists yields ever longer lists of a category's values, those that add the most first.
func (s *search) lists(o *operand, passed []bool) iter.Seq2[term, picked] {
	return func(yield func(term, picked) bool) {
		counts := make([]picked, len(o.names))
		for row, code := range o.codes {
			if passed[row] && code > 0 {
				s.count(&counts[code], row)
			}
		}
		// A value raises an F1 score of f if more than f/2 of its rows are hits. A rule that is of use has an f near 0.8.
		gain := func(level int) float64 { return counts[level].hits - 0.4*counts[level].rows }
		levels := slices.DeleteFunc(seq.UpTo[int](len(counts)), func(level int) bool { return counts[level].hits == 0 })
		slices.SortStableFunc(levels, func(a, b int) int { return cmp.Compare(gain(b), gain(a)) })
		var p picked
		for i, level := range levels[:min(ruleLevels, len(levels))] {
			if p = (picked{p.rows + counts[level].rows, p.hits + counts[level].hits}); !yield(term{operand: o, levels: levels[:i+1]}, p) {
				return
			}
		}
	}
}
