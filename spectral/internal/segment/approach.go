package segment

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Approach is Lloyd's algorithm in short steps: it moves centers towards the means of their
// points until their labels are good enough, and reports whether they got there.
func Approach(ctx context.Context, p Points, centers *mat.Dense, enough func(labels []int32) bool) (bool, error) {
	k, _ := centers.Dims()
	for range approachSteps {
		labels, err := Nearest(ctx, p, centers)
		if err != nil {
			return false, err
		}
		means, mass := p.Means(labels, k)
		if floats.Min(mass) == 0 {
			break
		}
		if enough(labels) {
			return true, nil
		}
		means.Sub(means, centers)
		floats.AddScaled(centers.RawMatrix().Data, approachStep, means.RawMatrix().Data)
	}
	return false, nil
}
