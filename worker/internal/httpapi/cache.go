package httpapi

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/fiedlerdb/fiedler/storage"
)

// modelCache keeps the models that were used last. Each use asks Postgres which
// version is current, so a promotion holds from the next request on.
type modelCache struct {
	store  *storage.Store
	memory int64

	mu     sync.Mutex
	models []*storage.SavedModel // The least recently used first.
}

func (c *modelCache) current(ctx context.Context, name string) (saved *storage.SavedModel, err error) {
	if held := c.find(name); held != nil {
		saved, err = c.store.Models.Refresh(ctx, held)
	} else {
		saved, err = c.store.Models.Load(ctx, name, 0)
	}
	if err == nil || errors.Is(err, storage.ErrNoModel) {
		c.replace(name, saved)
	}
	return saved, err
}

func (c *modelCache) find(name string) *storage.SavedModel {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, held := range slices.Backward(c.models) {
		if held.Name == name {
			return held
		}
	}
	return nil
}

// replace forgets a model when saved is nil. The latest is kept whatever its size.
func (c *modelCache) replace(name string, saved *storage.SavedModel) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.models = slices.DeleteFunc(c.models, func(held *storage.SavedModel) bool { return held.Name == name })
	if saved == nil {
		return
	}
	first, bytes := len(c.models), int64(saved.Bytes)
	for first > 0 && bytes+int64(c.models[first-1].Bytes) <= c.memory {
		first--
		bytes += int64(c.models[first].Bytes)
	}
	c.models = append(slices.Delete(c.models, 0, first), saved)
}
