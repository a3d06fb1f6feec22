package storage

import "context"

// Right is something that a role may do.
type Right string

// The rights. The installation's owner has them all.
const (
	RightRead   Right = "read"   // See every role's jobs, models and results.
	RightSubmit Right = "submit" // Submit jobs, and see and manage one's own.
	RightWork   Right = "work"   // Run a worker.
	RightViews  Right = "views"  // Name views as sources, which trusts the role with all that workers can do.
)

// Grant gives a role a right.
func (s Rights) Grant(ctx context.Context, role string, right Right) error {
	_, err := s.pool.Exec(ctx, `SELECT fiedler.grant($1, $2)`, role, right)
	return explain(err)
}

// Revoke takes a right from a role.
func (s Rights) Revoke(ctx context.Context, role string, right Right) error {
	_, err := s.pool.Exec(ctx, `SELECT fiedler.revoke($1, $2)`, role, right)
	return explain(err)
}
