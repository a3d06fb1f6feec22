package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fiedlerdb/fiedler/cmd/internal/images"
	"github.com/fiedlerdb/fiedler/internal/picture"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

type segmentCommand struct {
	*app
	name     string
	asked    spec.ClusterOptions // Only the number of clusters, and force.
	position float64
	painting painting
	report   reportFlag
	job      jobFlags
}

func newSegmentCommand(a *app) *cobra.Command {
	c := &segmentCommand{app: a}
	cmd := &cobra.Command{
		Use:   "segment IMAGE --output FILE.png",
		Short: "Cluster the pixels of an image, and colour each by its cluster",
		Long: `Cluster the pixels of a PNG, JPEG or TIFF image by their grey level or colour.

A job fits a model to a sample of the pixels, and the model then classifies all of them.
"fiedler classify MODEL IMAGE --output FILE.png" classifies another image in the same way.`,
		Example: `  fiedler segment slice.png -k 3 --output tissues.png --labels tissues.csv
  fiedler segment photo.jpg -k 8 --position 1 --output regions.png`,
		Args: arguments("IMAGE"),
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&c.painting.picturePath, "output", "o", "", "write the coloured picture to a PNG `FILE`, or to standard output for -")
	flags.StringVar(&c.painting.matrixPath, "labels", "", "write the matrix of clusters to a CSV `FILE`, or to standard output for -")
	c.report.add(cmd)
	flags.StringVar(&c.name, "name", "", "name of the `MODEL` (default: the image's)")
	addCount(cmd, &c.asked)
	flags.Var(positive[float64]{&c.position}, "position", "give a pixel's place this `WEIGHT` beside its value, so that regions are connected; try 1")
	addForce(cmd, &c.asked.Force)
	c.job.add(cmd)
	return cmd
}

func (c *segmentCommand) run(ctx context.Context, path string) error {
	defer c.painting.close()
	defer c.report.close()
	if err := c.open(path); err != nil {
		return err
	}
	img, err := images.Read(path)
	if err != nil {
		return err
	}
	sample := picture.NewSample(img, c.position)
	options := spec.ClusterOptions{
		Options: sample.Options, Key: images.PixelKey(), Columns: sample.Columns, Weights: sample.Weights, Force: c.asked.Force,
	}
	options.K, options.MinK, options.MaxK = c.asked.K, c.asked.MinK, c.asked.MaxK
	relation, err := c.importPixels(ctx, path, sample.Pixels, sample.Columns, sample.Step)
	if err != nil {
		return err
	}
	job, err := c.runCluster(ctx, relation, c.name, options, c.job)
	if job == nil || err != nil {
		return err
	}
	return c.painting.finish(ctx, c.app, job, img, c.report)
}

// open checks the flags and readies the files to write.
func (c *segmentCommand) open(path string) error {
	switch err := c.asked.Validate(); {
	case err != nil:
		return usage(err)
	case c.position > picture.MaxPosition:
		return usagef("--position is %v: give a number up to %d", c.position, picture.MaxPosition)
	case c.painting.picturePath == "" && c.painting.matrixPath == "" && !c.job.detach:
		return usagef("name the picture to write, as in --output segments.png")
	}
	if err := cmp.Or(c.painting.open(c.app, path, c.job), checkFileExists(path, "")); err != nil {
		return err
	}
	return c.report.open(c.app, c.job, path, c.painting.picturePath, c.painting.matrixPath)
}

func (a *app) importPixels(ctx context.Context, path string, pixels []picture.Pixel, columns []string, step float64) (relation string, err error) {
	rows, err := images.Pixels(path, pixels, columns, step)
	if err != nil {
		return "", fmt.Errorf("read %s: %w", path, err)
	}
	store, err := a.connect(ctx)
	if err != nil {
		return "", err
	}
	return store.Sources.ImportRows(ctx, rows)
}
