package spectral

import (
	"context"
	"encoding/json"
	"slices"
)

// ItemResult is what [FitItems] returns.
type ItemResult[T any] struct {
	Summary
	Assignments
	Model *ItemModel[T]
}

// ItemModel classifies items with the caller's distance. It keeps the items
// that it was fitted on, and is safe for concurrent use.
type ItemModel[T any] struct {
	// Distance is set by FitItems. Set it yourself before UnmarshalJSON.
	Distance func(a, b T) float64

	items []T
	model []byte // Decoded anew for each call, whose items its distance must see.
}

// FitItems clusters any items with the caller's own distance, which is called
// from many goroutines and must be symmetric and not negative. Options.Distance,
// Options.Scale and method KMeans do not apply. Items cannot be hashed, so
// their order decides the sample and any ties.
func FitItems[T any](ctx context.Context, items []T, distance func(a, b T) float64, o Options) (*ItemResult[T], error) {
	switch {
	case o.Distance != "":
		return nil, inputErrorf("distance %s and a distance function are both given: leave Options.Distance empty", o.Distance)
	case o.Scale == ScaleStandard || o.Method == KMeans:
		return nil, inputErrorf("items have no columns to scale or to take the mean of: use another method, and no scale")
	}
	o.Scale = ScaleNone
	result, err := fitAll(ctx, numbers{0, len(items)}, o, byNumber(distance, items, nil))
	if err != nil {
		return nil, err
	}
	model, err := result.Model.MarshalBinary()
	return &ItemResult[T]{result.Summary, result.Assignments, &ItemModel[T]{distance, slices.Clone(items), model}}, err
}

// Classify assigns each item to a cluster.
func (m *ItemModel[T]) Classify(ctx context.Context, items []T) (Assignments, error) {
	model := Model{distance: byNumber(m.Distance, m.items, items)}
	if err := model.UnmarshalBinary(m.model); err != nil {
		return Assignments{}, err
	}
	return model.ClassifyRows(ctx, numbers{len(m.items), len(items)})
}

type storedItems[T any] struct {
	Items []T    `json:"items"`
	Model []byte `json:"model"`
}

// MarshalJSON encodes the model and its items, which encoding/json must accept.
func (m *ItemModel[T]) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedItems[T]{m.items, m.model})
}

// UnmarshalJSON decodes what [ItemModel.MarshalJSON] wrote, and keeps Distance.
func (m *ItemModel[T]) UnmarshalJSON(data []byte) error {
	var stored storedItems[T]
	err := json.Unmarshal(data, &stored)
	m.items, m.model = stored.Items, stored.Model
	return err
}

// byNumber compares rows that hold an item's number: known items first, then fresh ones.
func byNumber[T any](distance func(a, b T) float64, known, fresh []T) func(a, b []float64) float64 {
	item := func(row []float64) T {
		if i := int(row[0]); i >= len(known) {
			return fresh[i-len(known)]
		}
		return known[int(row[0])]
	}
	return func(a, b []float64) float64 { return distance(item(a), item(b)) }
}

// numbers are rows of one column that count up from first.
type numbers struct{ first, count int }

func (n numbers) Dims() (rows, columns int) { return n.count, 1 }

func (n numbers) Row(i int, buf []float64) []float64 { return append(buf[:0], float64(n.first+i)) }
