package client

import (
	"context"
	"time"
)

// Move counts the rows that were in one cluster in a version, and in another or the same in a second version.
// The cluster is 0 for rows that a version lacks or could not use.
type Move struct {
	From int   `json:"from_cluster"`
	To   int   `json:"to_cluster"`
	Rows int64 `json:"row_count"`
}

// Compare counts the rows for each pair of clusters in two kept versions of a model. A to of 0 means the current version.
func (c *Client) Compare(ctx context.Context, model string, from, to int) (moves []Move, err error) {
	err = c.db.QueryRow(ctx, `SELECT pg_catalog.jsonb_agg(m) FROM fiedler.compare($1, $2, nullif($3::integer, 0)) m`, model, from, to).Scan(&moves)
	return moves, err
}

// VersionAt finds, of a model's kept versions, the one that was last made current by a given time.
func (c *Client) VersionAt(ctx context.Context, model string, at time.Time) (version int, err error) {
	err = c.db.QueryRow(ctx, `SELECT fiedler.version_at($1, $2)`, model, at).Scan(&version)
	return version, err
}
