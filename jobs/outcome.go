package jobs

import (
	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/jobs/internal/lineage"
	"github.com/fiedlerdb/fiedler/jobs/internal/profile"
	"github.com/fiedlerdb/fiedler/jobs/internal/saved"
	"github.com/fiedlerdb/fiedler/spectral"
)

// ClusterOutcome is what a cluster job found. Its JSON is what users are shown.
type ClusterOutcome struct {
	spectral.Summary // Its notices include the job's own.
	Counts
	Key      []string         `json:"key"`
	Columns  []feature.Choice `json:"columns"`  // Every column of the source, used or skipped.
	Clusters []saved.Cluster  `json:"clusters"` // By id. Names are carried over from the current version.
	History  *History         `json:"history,omitempty"`
	Parent   *Parent          `json:"parent,omitempty"`    // Set by whoever resolves the option within.
	HeldBack string           `json:"held_back,omitempty"` // Why the version must not become current.
	Seconds  Seconds          `json:"seconds"`

	Model   *saved.Model `json:"-"` // Its Sample has the keys and coordinates to plot.
	Encoded []byte       `json:"-"` // The model, as [model.Decode] reads it.
	NextID  int32        `json:"-"` // The next unused cluster id; store it even if the version is held back.
}

// Parent is the cluster of another model that a version divides.
type Parent struct {
	Model   string `json:"model"`
	Version int32  `json:"version"`
	Cluster int32  `json:"cluster"`
}

// Counts says what became of a source's rows.
type Counts struct {
	Rows     int64    `json:"rows"` // All of them: each has a result row.
	Outliers int64    `json:"outliers"`
	Unusable int64    `json:"unusable"`
	Reasons  []Reason `json:"reasons,omitempty"` // Of the unusable rows, commonest first.
}

// Reason counts the rows that could not be used for one reason.
type Reason struct {
	Reason string `json:"reason"`
	Rows   int64  `json:"rows"`
}

// ClassifyOutcome is what a classify job found. Its JSON is what users are shown.
type ClassifyOutcome struct {
	Counts
	Scored   int64    `json:"scored"` // Rows that were new or changed, and so were written.
	Key      []string `json:"key"`
	Clusters []Share  `json:"clusters"` // By id.
	Drift    Drift    `json:"drift"`
	Notices  []string `json:"notices,omitempty"`
	Seconds  Seconds  `json:"seconds"`

	Batches []byte `json:"-"` // What the source has been like, for the next [ClassifyJob] on this result.
}

// Share is a cluster's part of a classified source.
type Share struct {
	Cluster int32   `json:"cluster"`
	Name    string  `json:"name,omitempty"`
	Size    int64   `json:"size"`
	Share   float64 `json:"share"`
	Fitted  float64 `json:"fitted_share"` // Its part of the rows that the model was fitted on.
}

// The parts of outcomes, and the working form of a model. Only this module's
// storage and commands need the latter: programs have [model.Model].
type (
	// Model is the working form of a model.
	Model = saved.Model
	// Sample is the rows that a model keeps, to plot.
	Sample = profile.Sample
	// SampleColumn is one column of a Sample.
	SampleColumn = encode.Shown
	// FeatureColumn is how a model reads one column.
	FeatureColumn = encode.Column
	// ClusterInfo is one cluster of a version.
	ClusterInfo = saved.Cluster
	// Range is the median of some numbers, and their usual range.
	Range = profile.Range
	// Rule is a condition that picks out a cluster's rows.
	Rule = profile.Rule
	// Trait is one way in which a cluster differs from others.
	Trait = profile.Trait
	// Drift is whether a model still suits a classified source.
	Drift = profile.Drift
	// History is how a version's clusters came from those before.
	History = lineage.History
	// Move is a count of the rows that went from one cluster to another.
	Move = lineage.Move
)

// Continued is the event of a cluster to which nothing happened.
const Continued = lineage.Continued

// DecodeModel reads a stored model and gives its clusters their names.
func DecodeModel(data []byte, names map[int32]string) (*Model, error) {
	m, err := saved.Decode(data)
	if err != nil {
		return nil, err
	}
	return m.Named(names), nil
}
