package storage

import (
	"context"
	"errors"
	"fmt"

	"github.com/fiedlerdb/fiedler/storage/internal/pool"
	"github.com/fiedlerdb/fiedler/storage/internal/source"
)

// reservation is the connections of a job or a part. Whatever it must do goes
// through these: waiting for another while it holds them could deadlock.
type reservation struct {
	reader *pool.Pinned // For the source.
	pool   *pool.Pinned // For all else.
	shared *pool.Pool
	marks  string
}

// reserve takes connections that carry an attempt's mark, or returns a [*WaitError].
func (db *database) reserve(ctx context.Context, m mark) (r reservation, err error) {
	r = reservation{shared: db.pool, marks: fmt.Sprintf(`pg_catalog.pg_advisory_xact_lock_shared(%d, %d)`, m.class, m.id)}
	if r.reader, r.pool, err = db.pool.Reserve(ctx, r.marks); errors.Is(err, pool.ErrNoneFree) {
		return r, waitFor(fmt.Sprintf("%d free connections to the database", pool.PerJob+1))
	}
	return r, err
}

func (r reservation) openSource(ctx context.Context, config source.Config) (*source.Source, error) {
	config.Spare = func(ctx context.Context) (source.Beginner, func()) {
		if spare := r.shared.Spare(ctx, r.marks); spare != nil {
			return spare, spare.Release
		}
		return nil, nil
	}
	return source.Open(ctx, r.reader, config)
}

func (r reservation) release() {
	r.reader.Release()
	r.pool.Release()
}
