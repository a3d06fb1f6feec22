package storage

import "context"

// Right is something that a role may do.
type Right string

// The rights. The installation's owner has them all.
const (
	RightRead   Right = "read"   // See every role's jobs, models and results.
	RightSubmit Right = "submit" // Submit jobs, and see and manage one's own.
	RightWork   Right = "work"   // Run a worker.
	RightViews  Right = "views"  // Own code that workers run, such as a view, which trusts the role with all that workers can do.
)

// Grant gives a role a right.
func (s Rights) Grant(ctx context.Context, role string, right Right) error {
	return s.exec(ctx, `SELECT fiedler.grant($1, $2)`, role, right)
}

// Revoke takes a right from a role.
func (s Rights) Revoke(ctx context.Context, role string, right Right) error {
	return s.exec(ctx, `SELECT fiedler.revoke($1, $2)`, role, right)
}

// RightsRecord lists the rights of one role.
type RightsRecord struct {
	Role   string   `json:"role"`
	Rights []string `json:"rights"`
}

// List lists the roles that have been granted any.
func (s Rights) List(ctx context.Context) ([]RightsRecord, error) {
	return queryValues[RightsRecord](ctx, s.pool, `
		SELECT jsonb_build_object('role', pg_get_userbyid(role), 'rights', array_agg("right" ORDER BY "right"))
		FROM fiedler.rights GROUP BY role ORDER BY role::text`)
}

// Publications lists the publications for logical replication that take in the tables that jobs make.
func (s *Store) Publications(ctx context.Context) ([]string, error) {
	return queryValues[string](ctx, s.pool, `
		SELECT DISTINCT pubname::text FROM pg_catalog.pg_publication_tables WHERE schemaname = 'fiedler_private' ORDER BY 1`)
}
