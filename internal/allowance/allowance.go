// Package allowance lets a computation ask for memory before it takes an amount
// that depends on what it has found, such as the number of clusters or of nodes.
// Whoever runs it may then make it wait, or stop it with an error.
package allowance

import "context"

// Keeper grants so many bytes beyond those in use. They count as taken until release.
type Keeper func(ctx context.Context, bytes int64) (release func(), err error)

type key struct{}

// With returns a context in which keeper is asked. Without one, all is granted.
func With(ctx context.Context, keeper Keeper) context.Context {
	return context.WithValue(ctx, key{}, keeper)
}

// Hold is for a step that takes its memory bit by bit. Until release, the step must ask for no more.
func Hold(ctx context.Context, bytes int) (release func(), err error) {
	if keeper, ok := ctx.Value(key{}).(Keeper); ok {
		return keeper(ctx, int64(bytes))
	}
	return func() {}, nil
}

// Ask is for memory that is taken at once.
func Ask(ctx context.Context, bytes int) error {
	release, err := Hold(ctx, bytes)
	if err == nil {
		release()
	}
	return err
}
