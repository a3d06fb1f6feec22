// Package weigh brings columns to comparable units, and decides how much each counts.
package weigh

import (
	"context"

	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

// ByEvidence prepares columns for a neighbour graph: those that could slice it
// weigh only as far as the sample shows that they define groups.
func ByEvidence(ctx context.Context, request spec.ClusterOptions, sample *encode.Sample) encode.Weigher {
	return func(chosen []*encode.Draft) (classes *encode.Classes, err error) {
		weights := request.Weights
		continuous, discrete := split(request, chosen, sample)
		continuous, dates := splitDates(request, continuous, discrete, sample)
		if request.Scaling() != spectral.ScaleNone {
			unit := setScales(continuous, sample, request.Scaling())
			if len(discrete)+len(dates) > 0 {
				w := weigher{request: request, sample: sample, all: chosen, unit: unit}
				if classes, err = w.weigh(ctx, continuous, discrete, dates); err != nil {
					return nil, err
				}
			}
		}
		for _, c := range chosen {
			if w, given := weights[c.Source.Name]; given {
				c.Weight, c.Factor = w, c.Factor*w
			}
		}
		if request.Scaling() == spectral.ScaleAuto {
			blur(continuous, sample)
		}
		return classes, nil
	}
}
