package main

import (
	"context"

	"github.com/spf13/cobra"
)

func newMigrateCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "migrate",
		Short: "Install or upgrade Fiedler's schemas in the database",
		Long: `Install or upgrade Fiedler's schemas in the database.

Every command does this when its role may. Run it as the database's owner before
roles with fewer rights use a new release.`,
		Example: "  fiedler migrate --database-url postgres://owner@localhost/shop",
		Args:    arguments(),
		RunE: a.connected(func(context.Context, []string) error {
			found, now := a.store.SchemaVersions()
			versions := fields{"found": found, "version": now}
			switch found {
			case 0:
				return a.done(versions, "Installed schema version %d.", now)
			case now:
				return a.done(versions, "The schema is up to date, at version %d.", now)
			}
			return a.done(versions, "Migrated the schema from version %d to %d.", found, now)
		}),
	}
}
