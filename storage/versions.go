package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/fiedlerdb/fiedler/jobs"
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
	record.Classifications, err = queryValues[ClassificationRecord](ctx, s.pool, `
		SELECT to_jsonb(r) FROM fiedler.results r WHERE model = $1 AND kind = 'classify' ORDER BY result`, name)
	return record, err
}
