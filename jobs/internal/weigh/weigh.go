// Package weigh brings columns to comparable units, and decides how much each counts.
package weigh

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

const (
	strongAssociation = 0.5 // From here on, a column says much the same as another.
	enoughRows        = 100 // With fewer, finding no structure proves nothing.
	nudgedLevels      = 16  // A category of little weight tells only its commonest values apart.
	maxPartners       = 64  // How many other columns each is compared with.
)

// What a summary says of a column's weight.
const (
	follows   = "follows the other columns"
	unrelated = "unrelated to the other columns"
)

// weigher decides how far apart two values of a discrete column are.
//
// A neighbour graph falls into slices along any column whose step is longer
// than the distance between neighbours, however little that column means. So a
// column gets a full step only on evidence that it defines the groups. One that
// goes along with the other columns gets a step too short to slice the graph,
// and one that is related to nothing gets none.
type weigher struct {
	request spec.ClusterOptions
	sample  *encode.Sample
	all     []*encode.Draft
	unit    float64 // The standard deviation of an ordinary column.

	variables []variable // Of the discrete columns.
	space     *space
	full      float64 // A step that always separates.
}

// ByEvidence prepares columns for a neighbour graph.
func ByEvidence(ctx context.Context, request spec.ClusterOptions, sample *encode.Sample) encode.Weigher {
	return func(all []*encode.Draft) (classes *encode.Classes, err error) {
		w := weigher{request: request, sample: sample, all: all}
		continuous, discrete := w.split()
		continuous, doubtful := w.splitDoubtful(continuous, discrete)
		if request.Scaling() != spectral.ScaleNone {
			if w.unit = setScales(continuous, sample, request.Scaling()); len(discrete)+len(doubtful) > 0 {
				classes, err = w.weigh(ctx, continuous, doubtful)
			}
		}
		for _, c := range all {
			if weight, given := request.Weights[c.Source.Name]; given {
				c.Weight, c.Factor = weight, c.Factor*weight
			}
		}
		if request.Scaling() == spectral.ScaleAuto && blurring.On() {
			blur(continuous, sample)
		}
		return classes, err
	}
}

// free reports whether the options leave a column's weight to the evidence.
func (w *weigher) free(c *encode.Draft) bool {
	_, weighed := w.request.Weights[c.Source.Name]
	return !weighed && w.request.Scaling() == spectral.ScaleAuto
}

func (w *weigher) weigh(ctx context.Context, continuous, doubtful []*encode.Draft) (*encode.Classes, error) {
	w.space = newSpace(continuous, w.sample)
	w.full = 2 * max(w.unit, w.space.reach)
	for _, c := range doubtful {
		if closeness := w.closeness(c, w.space); c.Form() == encode.Quantity || closeness == 0 {
			w.grade(c, closeness*closeness)
		} else {
			w.step(variable{columns: []*encode.Draft{c}}, closeness*closeness*w.space.reach, follows)
		}
	}
	discrete := slices.DeleteFunc(w.variables, func(v variable) bool {
		_, given := w.request.Weights[v.columns[0].Source.Name]
		if given {
			v.columns[0].Factor = w.full
		}
		return given
	})
	withPeers, withSpace := make([]float64, len(discrete)), make([]float64, len(discrete))
	err := parallel.For(ctx, len(discrete), 1, func(i, _ int) {
		for j := 1; j < min(len(discrete), maxPartners); j++ {
			withPeers[i] = max(withPeers[i], association(discrete[i].coded, discrete[(i+j)%len(discrete)].coded))
		}
		withSpace[i] = w.space.association(discrete[i].coded)
	})
	if err != nil {
		return nil, err
	}

	var related []variable
	for i, c := range discrete {
		if withPeers[i] > 0 {
			related = append(related, c)
		}
	}
	classes, err := w.classes(ctx, related)
	if err != nil {
		return nil, err
	}
	// Where nothing else could define groups, the discrete columns must.
	alone := onlyStructure.On() && classes == nil && !w.space.grouped && !w.space.dependent && len(w.request.Weights) == 0 &&
		!slices.ContainsFunc(withSpace, func(a float64) bool { return a > 0 })
	for i, c := range discrete {
		switch {
		case classes != nil && withPeers[i] > 0:
			w.step(c, 0, fmt.Sprintf("one of %d related columns that define %d groups", len(classes.Columns), len(classes.Prior)))
			for _, column := range c.columns {
				column.Weight = 1
			}
		case w.space.empty() && classes == nil, alone && len(w.sample.Draws) >= enoughRows:
			w.step(c, w.full, "")
		case alone:
			w.step(c, w.space.reach, "too few rows to judge it")
		case strongly.On() && classes == nil && !w.space.grouped && (withSpace[i] >= strongAssociation || withSpace[i] > 0 && !w.space.dependent):
			w.step(c, w.full, "")
		case following.On() && withSpace[i] > 0 && len(c.columns[0].Steps) > 2:
			w.grade(c.columns[0], withSpace[i])
		case following.On() && withSpace[i] > 0:
			w.step(c, withSpace[i]*withSpace[i]*w.space.reach, follows)
		default:
			w.step(c, 0, unrelated)
		}
	}
	return classes, nil
}

// classes finds the groups that related columns define together, unless the
// continuous columns have a better claim.
func (w *weigher) classes(ctx context.Context, related []variable) (*encode.Classes, error) {
	codes := make([]coded, len(related))
	for i, v := range related {
		codes[i] = v.coded
	}
	if len(related) < 2 || !latentClasses.On() || w.space.grouped && corroborating.On() && !corroborated(codes) {
		return nil, nil
	}
	classes, assigned, err := findClasses(ctx, codes, min(encode.MaxClasses, cmp.Or(w.request.K, w.request.MaxK, encode.MaxClasses)))
	if err != nil || classes == nil || w.space.grouped && w.space.association(assigned) >= strongAssociation {
		return nil, err
	}
	var parts [][]float64
	for i, v := range related {
		parts = append(parts, v.byColumn(classes.Likelihood[i], len(classes.Prior))...)
		for _, c := range v.columns {
			classes.Columns = append(classes.Columns, slices.Index(w.all, c))
		}
	}
	classes.Likelihood, classes.Step = parts, w.full
	return classes, nil
}

// grade gives a quantity that weight. One of few values becomes as good as continuous.
func (w *weigher) grade(c *encode.Draft, weight float64) {
	if weight == 0 {
		c.Width, c.Weight, c.Note = 0, 0, unrelated
		return
	}
	c.Scale.Center, c.Scale.Spread = c.Mean[0], cmp.Or(c.Deviation[0], 1)
	if c.Period > 0 {
		c.GoAround()
	}
	c.Factor, c.Blur = weight*w.unit, encode.UsualGap(c.Steps)
	c.Weight, c.Note = math.Ceil(100*weight)/100, follows
}

// step puts two neighbouring values of a variable that far apart.
func (w *weigher) step(v variable, step float64, note string) {
	for _, c := range v.columns {
		c.Factor, c.Weight, c.Note = step, math.Ceil(100*(step/w.full))/100, note
		if len(v.columns) > 1 { // Two values differ in two of them.
			c.Factor /= math.Sqrt2
			c.Note = strings.TrimSuffix(fmt.Sprintf("one category in %d columns; %s", len(v.columns), note), "; ")
		}
		if last := len(c.Steps) - 1; last > 0 {
			c.Scale.Center, c.Scale.Spread = c.Steps[0], (c.Steps[last]-c.Steps[0])/float64(last)
		}
		if step == 0 {
			c.Width = 0
		} else if step < w.full && c.Form() == encode.Category {
			c.Width = min(c.Width, nudgedLevels)
		}
	}
}
