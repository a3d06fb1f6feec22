// Package model classifies rows with a model that a job made, with no database:
// [Load] a file from "fiedler models export" and call [Model.Classify].
package model

import (
	"fmt"
	"os"
	"slices"

	"github.com/fiedlerdb/fiedler/jobs/internal/saved"
)

// Model is one version of a model. It never changes, and is safe for concurrent use.
type Model struct{ saved *saved.Model }

// Load reads a file written by "fiedler models export".
func Load(path string) (*Model, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m, err := Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Decode is [Load] for a file's content, written by this release or an earlier one.
func Decode(data []byte) (*Model, error) {
	m, err := saved.Decode(data)
	if err != nil {
		return nil, err
	}
	return &Model{m}, nil
}

// Encode returns what [Decode] reads.
func (m *Model) Encode() ([]byte, error) { return m.saved.Encode() }

// Named returns the model with other names for its clusters, by id.
func (m *Model) Named(names map[int32]string) *Model {
	named := *m.saved
	named.Clusters = slices.Clone(named.Clusters)
	named.Rename(names)
	return &Model{&named}
}
