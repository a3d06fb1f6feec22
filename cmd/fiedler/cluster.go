package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/fiedlerdb/fiedler/cmd/internal/images"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

type clusterCommand struct {
	*app
	source  source
	name    string
	options clusterFlags
	report  reportFlag
	job     jobFlags
}

func newClusterCommand(a *app) *cobra.Command {
	c := &clusterCommand{app: a}
	cmd := &cobra.Command{
		Use:   "cluster [FILE | --table TABLE | --query SQL]",
		Short: "Find the clusters of a file, a table or a query, and save them as a model",
		Long: `Find the clusters of a file, a table or a query, and save them as a model.

FILE is CSV, TSV, xlsx, JSON Lines or Parquet, or a folder of images; - is standard input.
Fiedler chooses the columns, their scaling and the number of clusters unless told.
Each row's cluster goes to the view fiedler_results.MODEL. Clustering into the same
model again makes a new version, whose clusters keep their ids and names.`,
		Example: `  fiedler cluster penguins.csv --exclude species --output labelled.csv
  fiedler cluster --table customers --name segments --max-k 8 --weights spend=2
  fiedler cluster --within segments:2 --name big_spenders
  fiedler cluster links.csv --input edges -k 2`,
		Args: arguments("[FILE]"),
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	c.source.add(cmd)
	c.report.add(cmd)
	cmd.Flags().StringVar(&c.name, "name", "", "name of the `MODEL` (default: the source's)")
	c.options.add(cmd)
	c.source.addReading(cmd)
	c.job.add(cmd)
	return cmd
}

func (c *clusterCommand) run(ctx context.Context, args []string) error {
	options, err := c.options.parse()
	if err != nil {
		return err
	}
	c.source.implied = options.Within != ""
	if err := c.source.check(c.app, args, c.job); err != nil {
		return err
	}
	switch {
	case images.Is(c.source.path):
		return usagef("%s is one image: cluster its pixels with fiedler segment, or name a folder of images", c.source.path)
	case images.IsFolder(c.source.path) && len(options.Key) == 0:
		options.Key = []string{images.KeyColumn}
	}
	defer c.report.close()
	if err := c.report.open(c.app, c.job, c.source.path, c.source.outputPath); err != nil {
		return err
	}
	reading := &c.source.reading
	reading.Input, reading.Distance, reading.Types = options.Input, options.Distance, options.Types
	if options.Input.IsEdges() { // A file of either kind is read alike.
		reading.Input = spec.InputEdges
	}
	reading.Key, reading.Columns, reading.Exclude = options.Key, options.Columns, options.Exclude
	defer c.source.close()
	if err := c.source.open(ctx, c.app); err != nil {
		return err
	}
	job, err := c.runCluster(ctx, c.source.relation, c.name, options, c.job)
	if job == nil || err != nil {
		return err
	}
	if err := c.source.writeOutput(ctx, c.store, job, options.Input.IsGraph()); err != nil {
		return err
	}
	if err := c.report.write(ctx, c.app, job, nil); err != nil {
		return err
	}
	return c.printOutcome(ctx, job)
}
