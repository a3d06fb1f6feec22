// Package report writes one version of a model as a single HTML file that
// needs no network.
//
// The words and tables are in page/page.html. The scripts beside it draw the
// charts from the JSON of [charts], whose numbers come from package figures.
package report

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"reflect"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/fiedlerdb/fiedler/cmd/internal/figures"
	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/jobs"
)

// Versions is how many a report follows the clusters' sizes over.
const Versions = 60

// Version is what a report is about.
type Version struct {
	Name    string // Of the model.
	Number  int
	Current bool
	Source  string
	Created time.Time
	Tree    []string                // Lines that show the models it was drilled down from, and into.
	Sizes   map[int]map[int32]int64 // Of each cluster in this version and some before it.
	Picture []byte                  // A PNG file of the segmented image, or nil.
	Outcome *jobs.ClusterOutcome    // With its Model.
}

//go:embed page echarts/echarts.min.js
var assets embed.FS

// scripts are joined in this order and share one scope.
var scripts = []string{
	"echarts/echarts.min.js", "page/base.js", "page/values.js", "page/export.js", "page/scatter.js", "page/space.js", "page/explore.js",
	"page/profiles.js", "page/spectrum.js", "page/graph.js", "page/moves.js",
}

// Write writes the report of a version.
func Write(ctx context.Context, w io.Writer, v Version) error {
	f, err := figures.Make(ctx, v.Outcome.Model)
	if err != nil {
		return fmt.Errorf("computing the report's figures: %w", err)
	}
	layout, err := template.New("page.html").Funcs(template.FuncMap{
		"comma":    humanize.Comma,
		"count":    func(n reflect.Value, noun string) string { return terminal.Count(n.Int(), noun) },
		"percent":  terminal.Percent,
		"sentence": sentence,
		"texts":    func(texts ...string) []string { return texts },
	}).ParseFS(assets, "page/page.html")
	if err != nil {
		return err
	}
	script := joined(scripts...)
	hash := sha256.Sum256(script)
	return layout.Execute(w, struct {
		*page
		Style      template.CSS
		Script     template.JS
		ScriptHash string // The browser runs no other script, whatever the data holds.
	}{newPage(v, f), template.CSS(joined("page/style.css")), template.JS(script), base64.StdEncoding.EncodeToString(hash[:])})
}

func joined(names ...string) (all []byte) {
	for _, name := range names {
		content, _ := assets.ReadFile(name) // Embedded, so it is there.
		all = append(all, content...)
	}
	return all
}
