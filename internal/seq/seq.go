// Package seq makes and follows lists of places.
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
