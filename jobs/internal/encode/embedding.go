package encode

import (
	"strings"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/spectral"
)

func init() {
	register(feature.Embedding, embedding{}, Traits{Form: Vector, Kinds: []table.Kind{table.Text, table.Vector}, Distance: spectral.Cosine})
}

// embedding is an array whose direction is what counts.
type embedding struct{ array }

func (embedding) claims(d *Draft, _ *Sample, distance spectral.Distance) bool {
	return IsEmbedding(d.Source, distance)
}

// read refuses a vector of zeros, which is what many services leave where they failed.
func (e embedding) read(c *Column, v *table.Values, rows int, reject rejecter) Cells {
	cells := e.array.read(c, v, rows, reject)
	for i := range rows {
		m := 0
		for cells.Has(i) && m < c.Length && cells.element(i, m) == 0 {
			m++
		}
		if m == c.Length {
			cells.drop(i, rows)
			reject(i, "is all zeros, and so has no direction")
		}
	}
	return cells
}

// IsEmbedding reports whether the schema alone shows a column to be an
// embedding, so that the columns beside it need not be read.
func IsEmbedding(c table.Column, distance spectral.Distance) bool {
	pgvector := !strings.HasSuffix(c.Type, "]")
	return c.Kind == table.Vector && distance != spectral.Jaccard && (pgvector || feature.Mentions(c.Name, feature.EmbeddingWords))
}
