package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// family is some labelled sets that are scored alike.
type family struct {
	name, measure string
	score         func(reference, labels []int) float64
	sets          []labelledSet
}

// labelledSet is a source, the options that it needs, and the right clusters of its keys from 0.
type labelledSet struct {
	name       string // With its family's: "tables/wifi".
	source     *memoryTable
	options    spec.ClusterOptions
	references [][]int
}

const drawnSets = 20 // Of each generator.

// generators draw the families that come from --seed.
var generators = []struct {
	name string
	draw func(seed uint64) datasets.Set
}{
	{"curves", datasets.Curves},
	{"bridges", datasets.Bridges},
	{"unequal", datasets.Unequal},
	{"overlap", datasets.Overlap},
}

func generated(name string, set datasets.Set) labelledSet {
	rows, _ := set.Data.Dims()
	records := make([][]string, rows)
	for i := range records {
		records[i] = []string{fmt.Sprint(set.Data.At(i, 0)), fmt.Sprint(set.Data.At(i, 1))}
	}
	return labelledSet{name: name, source: newMemoryTable([]string{"x1", "x2"}, records, nil), references: set.References}
}

// families reads or draws the sets whose names match --only.
func (s *settings) families() (families []family, err error) {
	ari := func(reference, labels []int) float64 { ari, _ := score(reference, labels); return ari }
	for _, folder := range []string{"suite", "real/tables", "real/embeddings", "real/graphs", "real/texts"} {
		f := family{name: filepath.Base(folder), measure: "AMI", score: adjustedMutualInformation}
		if f.name == "suite" {
			f.measure, f.score = "ARI", ari
		}
		paths, _ := filepath.Glob(filepath.Join(s.data, folder, "*.csv*")) // A bad pattern finds nothing.
		for _, path := range paths {
			name, _, _ := strings.Cut(filepath.Base(path), ".")
			if name = f.name + "/" + name; !s.only.MatchString(name) || strings.Contains(path, ".labels.") {
				continue
			}
			set, err := readSet(name, path, f.name == "suite")
			if err != nil {
				return nil, err
			}
			f.sets = append(f.sets, set)
		}
		families = append(families, f)
	}
	families = append(families, family{name: "columns", measure: "ARI", score: ari, sets: s.awkwardTables()})
	for _, g := range generators {
		f := family{name: g.name, measure: "ARI", score: ari}
		for seed := s.seed; seed < s.seed+drawnSets; seed++ {
			if name := fmt.Sprintf("%s/%d", g.name, seed); s.only.MatchString(name) {
				f.sets = append(f.sets, generated(name, g.draw(seed)))
			}
		}
		families = append(families, f)
	}
	return slices.DeleteFunc(families, func(f family) bool { return f.sets == nil }), nil
}

// awkwardTables draws each kind of table twice.
func (s *settings) awkwardTables() (sets []labelledSet) {
	for _, t := range datasets.Tables {
		for seed := range uint64(2) {
			if name := fmt.Sprintf("columns/%s_%d", strings.ReplaceAll(t.Name, " ", "_"), seed+1); s.only.MatchString(name) {
				names, records, groups := t.Generate(t.Rows, seed)
				sets = append(sets, labelledSet{name: name, source: newMemoryTable(names, records, nil), references: [][]int{groups}})
			}
		}
	}
	return sets
}

// readSet reads a table whose references are its last columns, or edges with
// their nodes' labels beside them. If noise is set, the label 0 means that.
func readSet(name, path string, noise bool) (set labelledSet, err error) {
	records, err := datasets.Records(path, ',')
	if err != nil {
		return set, err
	}
	set = labelledSet{name: name}
	labels, isLabel := records, func(name string) bool { return strings.HasPrefix(name, "label") }
	if strings.Contains(path, ".edges.") {
		set.options.Input = spec.InputEdges
		if labels, err = datasets.Records(strings.Replace(path, ".edges.", ".labels.", 1), ','); err != nil {
			return set, err
		}
	}
	for j, column := range labels[0] {
		if isLabel(column) {
			set.references = append(set.references, datasets.NumberLabels(labels[1:], j, noise))
		}
	}
	set.source = newMemoryTable(slices.DeleteFunc(records[0], isLabel), records[1:], nil)
	return set, nil
}

// peerScores holds the scores that come with the data, by set and then by column: "genie, k given".
type peerScores map[string]map[string]float64

func (s *settings) peerScores() (peerScores, error) {
	suite, err := datasets.Records(filepath.Join(s.data, "suite", "peers.tsv"), '\t')
	if err != nil {
		return nil, err
	}
	lines, err := datasets.Records(filepath.Join(s.data, "real", "peers.tsv"), '\t') // Set, k, peer and score.
	if err != nil {
		return nil, err
	}
	for _, record := range suite[1:] {
		for j, peer := range suite[0][1:] {
			k := "given"
			if peer == "hdbscan" {
				k = "chosen"
			}
			lines = append(lines, []string{"suite/" + record[0], k, peer, record[1+j]})
		}
	}
	scores := peerScores{}
	for _, line := range lines[1:] {
		if scores[line[0]] == nil {
			scores[line[0]] = map[string]float64{}
		}
		if scores[line[0]][line[2]+", k "+line[1]], err = strconv.ParseFloat(line[3], 64); err != nil {
			return nil, err
		}
	}
	return scores, nil
}
