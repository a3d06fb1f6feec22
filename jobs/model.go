package jobs

import (
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/jobs/internal/lineage"
	"github.com/fiedlerdb/fiedler/jobs/internal/profile"
	"github.com/fiedlerdb/fiedler/jobs/internal/saved"
)

// The parts of outcomes, and the working form of a model. Only this module's
// storage and commands need the latter: programs have [model.Model].
type (
	Model        = saved.Model
	Sample       = profile.Sample
	SampleColumn = encode.Shown
	ClusterInfo  = saved.Cluster
	Trait        = profile.Trait
	Drift        = profile.Drift
	History      = lineage.History
	Move         = lineage.Move
)

// Continued is the event of a cluster to which nothing happened.
const Continued = lineage.Continued

// DecodeModel reads a stored model and gives its clusters their names.
func DecodeModel(data []byte, names map[int32]string) (*Model, error) {
	m, err := saved.Decode(data)
	if err == nil {
		m.Rename(names)
	}
	return m, err
}
