package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fiedlerdb/fiedler/cmd/internal/images"
	"github.com/fiedlerdb/fiedler/cmd/internal/palette"
	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/internal/picture"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs"
	"github.com/fiedlerdb/fiedler/storage"
)

// painting labels every pixel of an image with the model of a job that saw a
// sample of them, and writes the picture and the matrix that were asked for.
type painting struct {
	picturePath, matrixPath string
	picture, matrix         *output
}

func isPNG(path string) bool { return strings.EqualFold(filepath.Ext(path), ".png") }

// open readies the files. Defer close before it.
func (p *painting) open(a *app, source string, job jobFlags) (err error) {
	toStream := p.picturePath == standardStream || p.matrixPath == standardStream
	switch {
	case job.detach && p.picturePath+p.matrixPath != "":
		return usagef("--detach does not wait for the result to write: remove it, or the files to write")
	case toStream && a.json:
		return usagef("--json and - would both write to standard output: name a file")
	case p.picturePath != standardStream && filepath.Ext(p.picturePath) != "" && !isPNG(p.picturePath):
		return usagef("--output writes PNG: give %s the ending .png", p.picturePath)
	}
	if err := cmp.Or(refuseOverwrite("--output", p.picturePath, source), refuseOverwrite("--labels", p.matrixPath, source, p.picturePath)); err != nil {
		return err
	}
	if toStream {
		a.out = terminal.NewPrinter(a.stderr)
	}
	if p.picture, err = a.createOutput(p.picturePath); err == nil {
		p.matrix, err = a.createOutput(p.matrixPath)
	}
	return err
}

func (p *painting) close() {
	p.picture.Discard()
	p.matrix.Discard()
}

// finish labels the image, writes the files and prints the summary.
func (p *painting) finish(ctx context.Context, a *app, job *storage.JobRecord, img image.RGBA64Image, report reportFlag) error {
	if job.HeldBack != "" {
		return cmp.Or(report.write(ctx, a, job, nil), a.printOutcome(ctx, job))
	}
	m, err := a.store.Models.Inspect(ctx, job.Model, job.Version)
	if err != nil {
		return err
	}
	labels, err := labelPixels(ctx, m, img)
	if err != nil {
		return err
	}
	if err := cmp.Or(p.picture.fill(labels.WritePicture), p.matrix.fill(labels.WriteMatrix), report.write(ctx, a, job, labels.Thumbnail())); err != nil {
		return err
	}
	return a.printSegments(job, m.Clusters, labels)
}

// pixelColumns returns a model's columns if it is a model of pixels, and otherwise nil.
func pixelColumns(m *jobs.Model) []string {
	if m.Features == nil {
		return nil
	}
	names := table.Names(m.Features.Sources())
	if !picture.ArePixelColumns(names) {
		return nil
	}
	return names
}

// storedPicture paints a version's stored labels, for a report that is made without the image.
// It is nil for a model of anything but pixels.
func storedPicture(ctx context.Context, store *storage.Store, name string, version int, o *jobs.ClusterOutcome) ([]byte, error) {
	if pixelColumns(o.Model) == nil || !slices.Equal(o.Key, images.PixelKey()) || o.Rows > picture.SamplePixels {
		return nil, nil
	}
	stored, err := store.Models.Labels(ctx, name, version)
	if labels, ok := images.Restore(stored); ok {
		return labels.Thumbnail(), err
	}
	return nil, err
}

func labelPixels(ctx context.Context, m *jobs.Model, img image.RGBA64Image) (images.Labels, error) {
	clusters, err := picture.Segment(ctx, img, pixelColumns(m), func(ctx context.Context, batch *table.Batch) ([]int32, error) {
		assigned, _, err := m.ClassifyBatch(ctx, m.Features.Sources(), batch)
		return m.IDs(assigned.Labels), err
	})
	return images.Labels{Width: img.Bounds().Dx(), Clusters: clusters}, err
}

// printSegments prints the clusters with their sizes in the whole image.
func (a *app) printSegments(job *storage.JobRecord, clusters []jobs.ClusterInfo, labels images.Labels) error {
	var outcome struct { // Of either kind of job.
		Notices []string    `json:"notices"`
		Drift   *jobs.Drift `json:"drift"`
	}
	if err := json.Unmarshal(job.Outcome, &outcome); err != nil {
		return fmt.Errorf("read the outcome of job %d: %w", job.ID, err)
	}
	defer a.notices(outcome.Notices)
	clusters = slices.SortedFunc(slices.Values(clusters), func(a, b jobs.ClusterInfo) int { return cmp.Compare(a.ID, b.ID) })
	sizes, listed := labels.Sizes(), make([]fields, len(clusters))
	for i, c := range clusters {
		clusters[i].Size = sizes[c.ID]
		clusters[i].Profile.Summary = fmt.Sprintf("painted %s  %s", palette.Hex(int(c.ID)), c.Profile.Summary)
		listed[i] = fields{"cluster": c.ID, "name": c.Name, "size": sizes[c.ID], "color": palette.Hex(int(c.ID))}
	}
	if a.json {
		return a.out.JSON(fields{
			"job": job.ID, "state": job.State, "model": job.Model, "version": job.Version, "k": len(clusters), "clusters": listed,
			"width": labels.Width, "height": len(labels.Clusters) / labels.Width, "drift": outcome.Drift, "notices": outcome.Notices,
		})
	}
	a.out.Title("%s, version %d: %s in %s", job.Model, job.Version,
		terminal.Count(len(clusters), "cluster"), terminal.Count(len(labels.Clusters), "pixel"))
	a.out.Blank()
	printClusters(a.out, clusters)
	if outcome.Drift != nil {
		var facts terminal.Facts
		addDrift(&facts, *outcome.Drift)
		a.out.Blank()
		a.out.Facts(facts)
	}
	return nil
}
