package source

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
)

const (
	maxReaders = 4
	readAhead  = 6 // Batches of one chunk, which is enough to hold a whole one.
)

var errStopped = errors.New("the scan was stopped")

// Scan calls yield with each batch in turn, reading ahead meanwhile. The
// source stays usable after yield returns an error.
//
// One Postgres process sends rows more slowly than they are decoded, so a
// large table is cut into chunks, which further connections help to read from
// the same snapshot. The rows come in the same order with or without them.
func (s *Source) Scan(ctx context.Context, scan jobs.Scan, yield func(*table.Batch) error) error {
	p, err := s.plan(ctx, scan)
	if err != nil {
		return s.explain(err)
	}
	helpers := min(runtime.GOMAXPROCS(0), maxReaders, len(p.chunks)/2) - 1
	if s.spooled || s.config.Spare == nil {
		helpers = 0
	}
	if helpers > 0 {
		if _, err := s.Export(ctx); err != nil {
			return err
		}
	}
	r := &reading{
		relation: s.relation,
		plan:     p,
		queue:    make(chan *output, max(helpers, 0)+1),
		stop:     make(chan struct{}),
	}
	helping, dismiss := context.WithCancel(ctx)
	var readers sync.WaitGroup
	var readErr error
	readers.Go(func() { readErr = r.read(ctx, s.conn()) })
	for range helpers {
		readers.Go(func() { r.help(helping) })
	}
	finish := sync.OnceFunc(func() {
		close(r.stop)
		dismiss()
		readers.Wait()
	})
	defer finish()
	err = r.deliver(yield)
	finish()
	if err == nil && readErr != nil {
		return s.explain(readErr)
	}
	return err
}

// reading is a scan under way.
type reading struct {
	*relation
	*plan
	queue chan *output // The chunks being read, in order.
	stop  chan struct{}

	claiming sync.Mutex
	next     int
}

// output is the batches of one chunk. err may be read once they are closed.
type output struct {
	batches chan *table.Batch
	err     error
}

func (r *reading) deliver(yield func(*table.Batch) error) error {
	for range r.chunks {
		out := <-r.queue
		for batch := range out.batches {
			if err := yield(batch); err != nil {
				return err
			}
		}
		if out.err != nil {
			return r.explain(out.err)
		}
	}
	return nil
}

// claim takes the next chunk, once the consumer is near enough to it.
func (r *reading) claim() (*query, *output) {
	r.claiming.Lock()
	defer r.claiming.Unlock()
	if r.next == len(r.chunks) {
		return nil, nil
	}
	out := &output{batches: make(chan *table.Batch, readAhead)}
	select {
	case r.queue <- out:
		r.next++
		return &r.chunks[r.next-1], out
	case <-r.stop:
		return nil, nil
	}
}

// read works through chunks until none is left. A chunk's error goes to the
// consumer; what read returns is the error of restoring the planner's settings.
func (r *reading) read(ctx context.Context, conn *pgconn.PgConn) error {
	var out *output
	b := newBuilder(r.layout, r.schema.Rows, func(batch *table.Batch) error {
		select {
		case <-r.stop:
		default:
			select {
			case out.batches <- batch:
				return nil
			case <-r.stop:
			}
		}
		return errStopped
	})
	err := r.steer(ctx, conn, "off")
	for failed := false; !failed; {
		var chunk *query
		if chunk, out = r.claim(); chunk == nil {
			break
		}
		if err == nil {
			err = r.readChunk(ctx, conn, chunk, b)
		}
		out.err, failed = err, err != nil
		close(out.batches)
	}
	return r.steer(ctx, conn, "on")
}

func (r *relation) readChunk(ctx context.Context, conn *pgconn.PgConn, chunk *query, b *builder) (err error) {
	defer parallel.Recover(&err)
	if err := chunk.each(ctx, conn, b.add); err != nil {
		return err
	}
	if err := r.stillNamed(ctx, conn); err != nil {
		return err
	}
	return b.flush()
}

// steer turns the kinds of plan that the scan must avoid off, or on again.
func (r *reading) steer(ctx context.Context, conn *pgconn.PgConn, state string) error {
	if len(r.avoid) == 0 {
		return nil
	}
	sql := list(r.avoid, "", func(_ int, kind string) string { return fmt.Sprintf("SET LOCAL enable_%s = %s;", kind, state) })
	return conn.Exec(ctx, sql).Close()
}

// help reads chunks on a spare connection. If there is none, or it cannot join
// the snapshot, the scan is only slower.
func (r *reading) help(ctx context.Context) {
	spare, release := r.config.Spare(ctx)
	if spare == nil {
		return
	}
	defer release()
	tx, err := r.begin(ctx, spare)
	if err != nil {
		return
	}
	defer tx.Rollback(ctx)
	conn := tx.Conn()
	// The first query locks the indexes, which may time out like the table's lock.
	if conn.PgConn().Exec(ctx, noRowSecurity+`SELECT`+r.from(r.join)+` LIMIT 0`).Close() == nil {
		_ = r.read(ctx, conn.PgConn())
	}
}
