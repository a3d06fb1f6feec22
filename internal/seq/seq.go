// Package seq has the operations on lists that package slices lacks.
package seq

// UpTo returns 0 to n-1.
func UpTo[T int | int32](n int) []T {
	places := make([]T, n)
	for i := range places {
		places[i] = T(i)
	}
	return places
}

// Pick returns the items at some places, or nil if there is no list.
func Pick[T any, P int | int32](items []T, places []P) []T {
	if items == nil {
		return nil
	}
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = items[place]
	}
	return picked
}

// Map returns what f makes of each item. The result is never nil.
func Map[T, U any](items []T, f func(T) U) []U {
	mapped := make([]U, len(items))
	for i, item := range items {
		mapped[i] = f(item)
	}
	return mapped
}

// Filter returns a new list of the items that keep accepts, or nil if there are none.
func Filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Weight is that of item i, where nil weights mean 1 for each.
func Weight(weights []float64, i int) float64 {
	if weights == nil {
		return 1
	}
	return weights[i]
}
