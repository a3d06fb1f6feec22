package main

import (
	"context"

	"github.com/fiedlerdb/fiedler/cmd/internal/images"
	"github.com/fiedlerdb/fiedler/internal/picture"
)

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
	return p.finish(ctx, c.app, job, img)
}
