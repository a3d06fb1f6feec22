package storage

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/storage/internal/source"
)

// findParent resolves the option within under the source's snapshot, which then keeps the parent's labels.
func (s *Session) findParent(ctx context.Context, tx pgx.Tx) (source.Cluster, error) {
	var p struct {
		jobs.Parent
		Labels, Run int32
		Key         []string
		KeyTypes    []uint32 `json:"key_types"`
	}
	if err := tx.QueryRow(ctx, `SELECT fiedler_private.job_parent($1)`, s.attempt.Job).Scan(&p); err != nil {
		return source.Cluster{}, explain(err)
	}
	s.parent = &p.Parent
	if len(s.cluster.Key) == 0 && !slices.Contains(p.Key, table.RowNumber) {
		s.cluster.Key = p.Key
	}
	return source.Cluster{Model: p.Model, Labels: labelTable(p.Labels), Run: p.Run, ID: p.Cluster, Key: p.Key, KeyTypes: p.KeyTypes}, nil
}

// Branch is a model that divides a cluster of another.
type Branch struct {
	Model       string `json:"model"`
	Parent      string `json:"parent"`
	Cluster     int32  `json:"cluster"`
	ClusterName string `json:"cluster_name,omitempty"`
	K           int    `json:"k"`
	Rows        int64  `json:"rows"`
	Depth       int    `json:"depth"` // 1 under the root.
}

// tree lists, depth first, the current versions under the root of a model's tree. It is empty for a model that stands alone.
func (s Models) tree(ctx context.Context, name string) ([]Branch, error) {
	return queryStructs[Branch](ctx, s.pool, `
		WITH RECURSIVE branch AS MATERIALIZED (
			SELECT model, parent_model, parent_version, parent_cluster, k, row_count FROM fiedler.models
			WHERE is_current AND options ? 'within' AND parent_model IS NOT NULL
		), ancestor (name) AS (
			SELECT $1::text UNION SELECT parent_model FROM branch JOIN ancestor ON model = name
		), tree AS (
			SELECT b.*, ARRAY[ROW(parent_cluster, model)] AS path FROM branch b
			WHERE parent_model IN (TABLE ancestor EXCEPT SELECT model FROM branch)
			UNION ALL
			SELECT b.*, path || ROW(b.parent_cluster, b.model) FROM branch b JOIN tree ON b.parent_model = tree.model)
		SELECT model, parent_model, parent_cluster,
			coalesce((SELECT name FROM fiedler.clusters c WHERE (c.model, version, cluster) = (parent_model, parent_version, parent_cluster)), ''),
			k, row_count, cardinality(path)
		FROM tree ORDER BY path`, name)
}
