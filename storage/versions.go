package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage/client"
	"github.com/fiedlerdb/fiedler/storage/internal/source"
)

// VersionFacts is what fiedler.models says of a version and its job's outcome does not.
type VersionFacts struct {
	Model     string          `json:"model"`
	Version   int             `json:"version"`
	IsCurrent bool            `json:"is_current"`
	Source    string          `json:"source"`
	Options   json.RawMessage `json:"options"`
	Job       int64           `json:"job"`
	Owner     string          `json:"owner"`
	CreatedAt *time.Time      `json:"created_at"`
}

// VersionRecord is a version as lists show it.
type VersionRecord struct {
	VersionFacts
	K        int    `json:"k"`
	Rows     int64  `json:"rows"`
	HeldBack string `json:"held_back,omitempty"`
}

// Versions lists the versions of a model, oldest first or, for an empty name,
// the current version of each model.
func (s Models) Versions(ctx context.Context, name string) ([]VersionRecord, error) {
	versions, err := queryValues[VersionRecord](ctx, s.pool, `
		SELECT to_jsonb(v) FROM (
			SELECT model, version, is_current, k, row_count AS rows, source, options, held_back, job, owner, created_at
			FROM fiedler.models WHERE model = $1 OR $1 = '' AND is_current) v
		ORDER BY model, version`, name)
	if err == nil && len(versions) == 0 && name != "" {
		_, err = s.Load(ctx, name, 0) // It says whether the model is missing or another role's.
	}
	return versions, err
}

// ClassificationRecord is a row of fiedler.results for a classified source.
type ClassificationRecord struct {
	Result    string     `json:"result"`
	Source    string     `json:"source"`
	Version   int        `json:"version"`
	Rows      int64      `json:"row_count"`
	UpdatedAt *time.Time `json:"updated_at"`
}

// ModelRecord is all that the views say of one version of a model.
type ModelRecord struct {
	Shown           VersionRecord
	Outcome         jobs.ClusterOutcome // Its clusters have the names that they have now.
	Versions        []VersionRecord
	Classifications []ClassificationRecord
	Tree            []Branch // Of the models that were drilled down from it, or it from.
}

// Get reads a version of a model; 0 means the current one.
func (s Models) Get(ctx context.Context, name string, version int) (record ModelRecord, err error) {
	if record.Versions, err = s.Versions(ctx, name); err != nil {
		return record, err
	}
	at := slices.IndexFunc(record.Versions, func(v VersionRecord) bool {
		return v.Model == name && (v.Version == version || version == 0 && v.IsCurrent)
	})
	if at < 0 {
		_, err = s.Load(ctx, name, version) // It names the versions that there are.
		return record, cmp.Or(err, ErrNoModel)
	}
	record.Shown = record.Versions[at]
	var names map[int32]string
	err = s.pool.QueryRow(ctx, `
		SELECT outcome, (SELECT jsonb_object_agg(cluster, name) FROM fiedler.clusters WHERE model = $1 AND version = $2)
		FROM fiedler.models WHERE model = $1 AND version = $2`, name, record.Shown.Version).Scan(&record.Outcome, &names)
	if err != nil {
		return record, explain(err)
	}
	for i, cluster := range record.Outcome.Clusters {
		record.Outcome.Clusters[i].Name = names[cluster.ID]
	}
	if record.Tree, err = s.tree(ctx, name); err != nil {
		return record, err
	}
	record.Classifications, err = queryValues[ClassificationRecord](ctx, s.pool, `
		SELECT to_jsonb(r) FROM fiedler.results r WHERE model = $1 AND kind = 'classify' ORDER BY result`, name)
	return record, err
}

// Sizes gives the size of each cluster, by id, in a version and in those that it descends from, so many in all.
// That leaves out versions that were held back or rolled back.
func (s Models) Sizes(ctx context.Context, name string, version, count int) (map[int]map[int32]int64, error) {
	return queryValue[map[int]map[int32]int64](ctx, s.pool, `
		WITH RECURSIVE step AS MATERIALIZED (SELECT DISTINCT version, previous_version FROM fiedler.history WHERE model = $1),
		line (version) AS (SELECT $2::integer UNION SELECT previous_version FROM step JOIN line USING (version))
		SELECT coalesce(jsonb_object_agg(version, sizes), '{}') FROM (
			SELECT version, jsonb_object_agg(cluster, size) AS sizes FROM fiedler.clusters JOIN line USING (version)
			WHERE model = $1 GROUP BY version ORDER BY version DESC LIMIT $3) v`, name, version, count)
}

// Label is the cluster of a row, whose key is spelled as in fiedler.labels.
type Label struct {
	Key     string
	Cluster int32
}

// Labels lists the rows of a small version that have a cluster.
func (s Models) Labels(ctx context.Context, name string, version int) ([]Label, error) {
	return queryStructs[Label](ctx, s.pool, `SELECT row_key, cluster FROM fiedler.labels
		WHERE model = $1 AND version = $2 AND cluster IS NOT NULL`, name, version)
}

// VersionAt finds the version that was current at a time: a timestamp, a date, which stands
// for the end of that day, or an interval that ends in "ago". Postgres reads them.
func (s Models) VersionAt(ctx context.Context, name, when string) (version int, err error) {
	at := `$2::text::timestamptz`
	if strings.HasSuffix(when, "ago") {
		at = `pg_catalog.now() + $2::text::interval`
	} else if !strings.Contains(when, ":") {
		at = `$2::text::date + time '23:59:59.999999'`
	}
	err = s.pool.QueryRow(ctx, `SELECT fiedler.version_at($1, `+at+`)`, name, when).Scan(&version)
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && strings.HasPrefix(e.Code, classBadData) {
		return 0, spec.Refuse("%q is neither a version nor a time", when).Advise(`give one like 7, 2026-01-31 or "1 month ago"`)
	}
	return version, s.explainModel(ctx, name, err)
}

// Compare is [client.Client.Compare].
func (s Models) Compare(ctx context.Context, name string, from, to int) ([]client.Move, error) {
	moves, err := client.New(s.pool).Compare(ctx, name, from, to)
	return moves, s.explainModel(ctx, name, err)
}

// MovedRowsQuery is a statement that lists the rows whose cluster differs between two versions.
func MovedRowsQuery(name string, from, to int) string {
	return fmt.Sprintf(`SELECT * FROM fiedler.moved_rows(%s, %d, nullif(%d, 0))`, source.Literal(name), from, to)
}

// Retention is how many of a model's versions are kept: the newest, and the last of each past month.
type Retention struct {
	Versions int `json:"versions"`
	Months   int `json:"months"`
}

// SetRetention gives a model its own retention, in which nil follows fiedler.retention, and returns what then applies.
func (s Models) SetRetention(ctx context.Context, name string, versions, months *int) (Retention, error) {
	if _, err := s.pool.Exec(ctx, `SELECT fiedler.set_retention($1, $2, $3)`, name, versions, months); err != nil {
		return Retention{}, s.explainModel(ctx, name, err)
	}
	return queryValue[Retention](ctx, s.pool, `SELECT pg_catalog.to_jsonb(r) FROM fiedler.model_retention r WHERE model = $1`, name)
}
