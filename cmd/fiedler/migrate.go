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
		RunE: a.connected(func(ctx context.Context, _ []string) error {
			publications, err := a.store.Publications(ctx)
			if err != nil {
				return err
			}
			for _, name := range publications {
				a.log.Notice("the publication %s takes in Fiedler's tables, as FOR ALL TABLES does, and Fiedler makes a new one "+
					"for each model, classification and import: a subscriber stops at a table that it lacks, so publish your own tables or schemas by name instead, "+
					"as in CREATE PUBLICATION ... FOR TABLES IN SCHEMA public", name)
			}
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
