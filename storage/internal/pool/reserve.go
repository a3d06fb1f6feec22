package pool

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// PerJob is how many connections a job holds: one reads while the other writes.
	PerJob = 2

	// A reservation waits between one and two of these for each connection. It
	// may be sitting on the last one meanwhile, so this is far below any lease.
	// The random part breaks a deadlock between two workers' reservations.
	reserveWait = time.Second
	// After one has failed, none is tried for between one and two of these,
	// unless a job of this pool ends. That leaves brief calls most of the time.
	restTime = 2 * time.Second
	// For this long after any sign of a limit, connections count as scarce.
	scarceTime = time.Minute
)

// ErrNoneFree says that there are not enough connections for another job just now.
var ErrNoneFree = errors.New("too few connections are free")

// Reserve takes a job's connections, or returns [ErrNoneFree]. marks is a select
// list that each runs at the start of its transactions.
func (p *Pool) Reserve(ctx context.Context, marks string) (read, write *Pinned, err error) {
	// Reservations that each hold one connection could leave none for any to finish with.
	if p.scarce() {
		p.turn.Lock()
		defer p.turn.Unlock()
	}
	if p.Resting() {
		return nil, nil, ErrNoneFree
	}
	pinned, err := p.pinLeavingOne(ctx, PerJob, marks)
	if errors.Is(err, ErrNoneFree) {
		p.rest(restTime + rand.N(restTime))
	}
	if err != nil {
		return nil, nil, err
	}
	// The first is the one used last. After a command's submission, its session has
	// already compiled much of what writing calls, and cached the catalog for it.
	return pinned[1], pinned[0], nil
}

// Spare takes a connection that would only make a job quicker, or returns nil.
func (p *Pool) Spare(ctx context.Context, marks string) *Pinned {
	if p.scarce() {
		return nil
	}
	pinned, err := p.pinLeavingOne(ctx, 1, marks)
	if err != nil {
		return nil
	}
	return pinned[0]
}

// pinLeavingOne pins n connections, if one more answers while they are held.
func (p *Pool) pinLeavingOne(ctx context.Context, n int, marks string) (pinned []*Pinned, err error) {
	defer func() {
		if errors.Is(err, ErrNoneFree) {
			p.noteScarcity()
		}
	}()
	wait := reserveWait + rand.N(reserveWait)
	if !p.holdable.TryAcquire(int64(n)) {
		p.noteScarcity()
		if err := within(ctx, wait, func(ctx context.Context) error { return p.holdable.Acquire(ctx, int64(n)) }); err != nil {
			return nil, err
		}
	}
	begin := `BEGIN ISOLATION LEVEL READ COMMITTED;`
	setup := `SELECT ` + NoTimeouts + `, ` + OwnPath + `, ` + marks
	for len(pinned) < n && err == nil {
		c := &Pinned{pool: p, begin: begin + setup, setup: setup}
		if c.conn, err = p.answering(ctx, wait, c.begin); err == nil {
			pinned = append(pinned, c)
		}
	}
	if err == nil {
		var last *pgxpool.Conn
		if last, err = p.answering(ctx, wait, `;`); err == nil {
			last.Release()
			return pinned, nil
		}
	}
	for _, c := range pinned {
		c.rollBack()
	}
	p.holdable.Release(int64(n))
	return nil, err
}

// pinning marks the context of a caller who tests the connection itself.
type pinning struct{}

// answering returns a connection that has run a statement within the wait. The
// time to connect is not counted: it says nothing of a pooler's queue.
func (p *Pool) answering(ctx context.Context, wait time.Duration, sql string) (*pgxpool.Conn, error) {
	for idle := p.Stat().IdleConns(); ; idle-- {
		conn, err := p.acquire(context.WithValue(ctx, pinning{}, true), wait)
		if isFull(err) {
			return nil, ErrNoneFree
		} else if err != nil {
			return nil, err
		}
		if err = within(ctx, wait, func(ctx context.Context) error { return conn.Conn().PgConn().Exec(ctx, sql).Close() }); err == nil {
			return conn, nil
		}
		conn.Release()
		// An idle connection may be from before a restart.
		if idle <= 0 || errors.Is(err, ErrNoneFree) {
			return nil, err
		}
	}
}

// within turns a call that takes too long into [ErrNoneFree].
func within(ctx context.Context, wait time.Duration, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, wait, ErrNoneFree)
	defer cancel()
	err := call(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// noteScarcity gives up what only makes things quicker: listening, and spare connections.
func (p *Pool) noteScarcity() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.scarceUntil = time.Now().Add(scarceTime)
	p.stopListening()
}

func (p *Pool) scarce() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Now().Before(p.scarceUntil)
}

func (p *Pool) rest(d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.restUntil = time.Now().Add(d)
}

// Resting reports whether a reservation has just failed, so that the next would too.
func (p *Pool) Resting() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Now().Before(p.restUntil)
}

// CloseIdle leaves the connections that are not in use to other processes.
func (p *Pool) CloseIdle(ctx context.Context) {
	for _, conn := range p.AcquireAllIdle(ctx) {
		_ = conn.Conn().Close(ctx)
		conn.Release()
	}
}
