package source

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// Cluster is the rows of one cluster in one run of a label table, which has the columns run, cluster and k1 to kn.
type Cluster struct {
	Model    string
	Labels   pgx.Identifier
	Run, ID  int32
	Key      []string
	KeyTypes []uint32
}

// inCluster gives the condition that the row t is in the cluster that the job drills down into.
func (r *relation) inCluster(ctx context.Context) (string, error) {
	cluster, err := r.config.Within(ctx, r.tx)
	if err != nil {
		return "", err
	}
	for i, name := range cluster.Key {
		// Between types of which one is a user's, a cast could be that user's code.
		if c := r.columns[name]; i >= len(cluster.KeyTypes) || c == nil || c.cell > 0 || c.base.OID != cluster.KeyTypes[i] && max(c.base.OID, cluster.KeyTypes[i]) >= firstUserOID {
			return "", spec.Refuse("model %q is keyed by %q, and %s has no such column of that type", cluster.Model, name, r.label).
				Advise("give the source that the model was fitted on, or one with its key")
		}
	}
	key, err := r.findKey(cluster.Key)
	if err != nil {
		return "", err
	}
	// Statistics on labels that were just written say that there are none.
	_, err = r.tx.Exec(ctx, `SET LOCAL enable_nestloop = off`)
	return fmt.Sprintf(`EXISTS (SELECT FROM %s k WHERE k.run%s%d AND k.cluster%[2]s%[4]d AND %s)`,
		cluster.Labels.Sanitize(), operator("="), cluster.Run, cluster.ID, sameKey(key)), err
}
