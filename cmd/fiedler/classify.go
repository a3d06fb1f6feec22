package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/fiedlerdb/fiedler/cmd/internal/images"
	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/picture"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage"
)

type classifyCommand struct {
	*app
	source  source
	options spec.ClassifyOptions
	job     jobFlags
}

func newClassifyCommand(a *app) *cobra.Command {
	c := &classifyCommand{app: a}
	cmd := &cobra.Command{
		Use:   "classify MODEL [FILE | --table TABLE | --query SQL]",
		Short: "Assign new rows to the clusters of a saved model",
		Long: `Assign new rows to the clusters of a model's current version.

Each row gets a cluster, a confidence from 0 to 1 and an outlier flag, in the view
fiedler_results.MODEL_SOURCE. A second run scores only the rows that are new or changed.
The summary says whether the rows have drifted from those that the model was fitted on.

With a model made by "fiedler segment", FILE is an image and --output may be a PNG file.`,
		Example: `  fiedler classify penguins new_penguins.csv --output -
  fiedler classify segments --table signups --into signup_segments`,
		Args: arguments("MODEL", "[FILE]"),
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args[0], args[1:]) },
	}
	c.source.add(cmd)
	addWhere(cmd, &c.options.Where)
	cmd.Flags().StringSliceVar(&c.options.Key, "key", nil, "`COLUMNS` that identify a row (default: the model's)")
	cmd.Flags().StringVar(&c.options.Into, "into", "", "`NAME` of the view in fiedler_results (default MODEL_SOURCE)")
	c.source.addReading(cmd)
	c.job.add(cmd)
	return cmd
}

func (c *classifyCommand) run(ctx context.Context, name string, args []string) error {
	if err := cmp.Or(usage(c.options.Validate()), c.source.check(c.app, args, c.job)); err != nil {
		return err
	}
	if c.source.table == "" {
		m, err := c.expectColumns(ctx, name)
		if err != nil {
			return err
		}
		if columns := pixelColumns(m); columns != nil && images.Is(c.source.path) {
			return c.runOnPixels(ctx, name, columns)
		}
		if len(c.options.Key) == 0 && (images.IsFolder(c.source.path) || images.Is(c.source.path)) {
			c.options.Key = []string{images.KeyColumn}
		}
	}
	defer c.source.close()
	if err := c.source.open(ctx, c.app); err != nil {
		return err
	}
	job, err := c.runClassify(ctx, c.source.relation, name, c.options, c.job)
	if job == nil || err != nil {
		// Asked only now, since an earlier job might have been about to make the model.
		if _, missing := c.store.Models.Versions(ctx, name); err != nil && errors.Is(missing, storage.ErrNoModel) {
			return missing
		}
		return err
	}
	if err := c.source.writeOutput(ctx, c.store, job, false); err != nil {
		return err
	}
	return c.printOutcome(ctx, job)
}

// expectColumns has a file read with the types that the model knows, and finds
// a mistyped model before anything is copied.
func (c *classifyCommand) expectColumns(ctx context.Context, name string) (*jobs.Model, error) {
	store, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	m, err := store.Models.Inspect(ctx, name, 0)
	if err != nil {
		return nil, err
	}
	c.source.reading.Key = c.options.Key
	if plan := m.Features; plan != nil {
		c.source.reading.Expect, c.source.reading.Distance = plan.Sources(), plan.Distance
	}
	c.source.reading.Fitted = seq.Map(m.Columns, func(column feature.Choice) string { return column.Name })
	return m, nil
}

// runOnPixels classifies an image with a model that "fiedler segment" made.
// The job sees a sample of the pixels, which is enough to judge drift.
func (c *classifyCommand) runOnPixels(ctx context.Context, name string, columns []string) error {
	path, p := c.source.path, painting{matrixPath: c.source.outputPath}
	if isPNG(c.source.outputPath) {
		p = painting{picturePath: c.source.outputPath}
	}
	defer p.close()
	if err := p.open(c.app, path, c.job); err != nil {
		return err
	}
	img, err := images.Read(path)
	if err != nil {
		return err
	}
	relation, err := c.importPixels(ctx, path, picture.Pick(img), columns, 0)
	if err != nil {
		return err
	}
	job, err := c.runClassify(ctx, relation, name, c.options, c.job)
	if job == nil || err != nil {
		return err
	}
	return p.finish(ctx, c.app, job, img, reportFlag{})
}
