package main

import (
	"bytes"
	"fmt"
	"image/jpeg"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/sketch"
)

// groups is the number of clusters in every case. The row or the node with the key i is in group i mod groups.
const groups = 3

// wideCase is a source, the options to cluster it with, and the routes that take it.
type wideCase struct {
	name    string
	source  drawnSource
	options string // As JSON.
	routes  []route
	share   float64 // Of the usual number of rows. Zero means all.
}

func wideCases() []wideCase {
	numbers, plane := repeated(8, "float8", number), repeated(2, "float8", number)
	customers := slices.Concat(repeated(3, "float8", number), repeated(2, "integer", integer), repeated(2, "text", category),
		repeated(1, "boolean", boolean), repeated(1, "timestamptz", date))
	library := slices.Concat(rowRoutes, []route{goFit})
	return []wideCase{
		{"method_auto", tableOf(numbers), `{}`, slices.Concat(library, []route{goItems}), 0},
		{"method_gaussian", tableOf(numbers), `{"method": "gaussian"}`, library, 0},
		{"method_knn", tableOf(numbers), `{"method": "knn", "k": 3}`, library, 0},
		{"method_threshold", tableOf(plane), `{"method": "threshold", "k": 3}`, library, 0},
		{"method_kmeans", tableOf(numbers), `{"method": "kmeans"}`, library, 0},
		{"method_exact", tableOf(numbers), `{"exact": true, "laplacian": "random-walk"}`, library, 0},

		{"distance_manhattan", tableOf(numbers), `{"distance": "manhattan"}`, library, 0},
		{"distance_chebyshev", tableOf(numbers), `{"distance": "chebyshev"}`, library, 0},
		{"distance_cosine", tableOf(numbers), `{"distance": "cosine"}`, library, 0},
		{"distance_correlation", tableOf(numbers), `{"distance": "correlation"}`, library, 0},
		{"distance_haversine", tableOf(plane), `{"distance": "haversine"}`, library, 0},
		{"distance_hamming", tableOf(repeated(32, "float8", bit)), `{"distance": "hamming"}`, library, 0},
		{"distance_jaccard", tableOf(repeated(32, "float8", bit)), `{"distance": "jaccard"}`, library, 0},
		{"distance_edit", tableOf(repeated(1, "text", misspelt)), `{"distance": "edit"}`, library, 0.4},

		{"type_integer", tableOf(repeated(8, "integer", integer)), `{}`, rowRoutes, 0},
		{"type_numeric", tableOf(repeated(8, "numeric(12, 4)", number)), `{}`, rowRoutes, 0},
		{"type_missing", tableOf(repeated(8, "float8", numberOrNull)), `{}`, rowRoutes, 0},
		{"type_date", tableOf(repeated(2, "date", date), repeated(2, "timestamptz", date)), `{}`, rowRoutes, 0},
		{"type_time", tableOf(repeated(2, "time", clock)), `{}`, rowRoutes, 0},
		{"type_boolean", tableOf(repeated(24, "boolean", boolean)), `{}`, rowRoutes, 0},
		{"type_category", tableOf(repeated(8, "text", category)), `{}`, rowRoutes, 0},
		{"type_color", tableOf(repeated(1, "text", color)), `{}`, rowRoutes, 0},
		{"type_array", tableOf(repeated(1, "float8[]", array(32))), `{}`, library, 0},
		{"type_embedding", tableOf([]drawnColumn{{"embedding", "real[]", array(384)}}), `{}`, rowRoutes, 0.2},
		{"type_set", tableOf(repeated(1, "text[]", set)), `{}`, rowRoutes, 0},
		{"type_words", tableOf(repeated(1, "text", words)), `{}`, slices.Concat(rowRoutes, fileRoutes("csv")), 0.4},
		{"type_image", tableOf([]drawnColumn{{"image", "bytea", photograph}}), `{}`, slices.Concat(rowRoutes, fileRoutes("folder")), 0.01},

		{"input_customers", tableOf(customers), `{}`,
			slices.Concat(rowRoutes, []route{commandQuery, commandRefit}, fileRoutes("csv", "csv.gz", "tsv", "jsonl", "parquet", "xlsx")), 0},
		{"input_200_columns", tableOf(repeated(200, "float8", number)), `{}`, slices.Concat(rowRoutes, fileRoutes("csv", "jsonl", "parquet", "xlsx")), 0.1},
		{"input_edges", edges, `{"input": "edges"}`, graphRoutes, 10},
		{"input_bipartite", edges, `{"input": "bipartite"}`, graphRoutes, 10},
		{"input_matrix", similarities, `{"input": "matrix"}`, graphRoutes, 20},
		{"input_picture", drawnSource{}, `{}`, pictureRoutes, 80},
	}
}

// drawnSource makes rows whose cells pgx, encoding/json and a model's records all take.
type drawnSource struct {
	names, types []string
	draw         func(size int, seed uint64) [][]any
}

type drawnColumn struct {
	name, sqlType string
	value         func(cell) any
}

// cell is the place that a value is drawn for.
type cell struct {
	*rand.Rand
	group, column int
}

func repeated(n int, sqlType string, value func(cell) any) []drawnColumn {
	return slices.Repeat([]drawnColumn{{sqlType: sqlType, value: value}}, n)
}

func tableOf(parts ...[]drawnColumn) (s drawnSource) {
	columns := slices.Concat(parts...)
	for j, c := range columns {
		if c.name == "" {
			c.name = fmt.Sprint("x", j+1)
		}
		s.names, s.types = append(s.names, c.name), append(s.types, c.sqlType)
	}
	s.draw = func(size int, seed uint64) [][]any {
		random := rand.New(rand.NewPCG(seed, 0))
		return seq.Map(seq.UpTo[int](size), func(i int) []any {
			return seq.Map(seq.UpTo[int](len(columns)), func(j int) any { return columns[j].value(cell{random, i % groups, j}) })
		})
	}
	return s
}

// own reports whether the column is one of those that mark the row's group.
func (c cell) own() bool { return c.column%groups == c.group }

// level has a standard deviation of 1, and a mean of 8 in a group's own columns and 0 in the others.
func (c cell) level() float64 {
	if c.own() {
		return 8 + c.NormFloat64()
	}
	return c.NormFloat64()
}

// stray reports whether a value is one of the tenth that have nothing to do with the group.
func (c cell) stray() bool { return c.IntN(10) == 0 }

func number(c cell) any  { return math.Round(1e4*c.level()) / 1e4 }
func integer(c cell) any { return int(100 + 10*c.level()) }
func boolean(c cell) any { return c.own() != c.stray() }
func words(c cell) any   { return datasets.Text(c.Rand, c.group, 30) }
func date(c cell) any    { return time.Unix(1.7e9+int64(30*86400*c.level()), 0).UTC() }

// clock puts two of the groups around midnight in each column.
func clock(c cell) any { return time.Unix(int64(3600*c.level()), 0).UTC().Format(time.TimeOnly) }

func bit(c cell) any {
	if boolean(c) == true {
		return 1.0
	}
	return 0.0
}

func numberOrNull(c cell) any {
	if c.stray() {
		return nil
	}
	return number(c)
}

// category has four values for each group.
func category(c cell) any {
	if c.stray() {
		c.group = c.IntN(groups)
	}
	return datasets.Word(c.group, c.IntN(4))
}

func color(c cell) any {
	text := "#"
	for c.column = range 3 {
		text += fmt.Sprintf("%02x", int(80+10*c.level()))
	}
	return text
}

func array(length int) func(cell) any {
	return func(c cell) any {
		return seq.Map(seq.UpTo[int](length), func(j int) float64 { return number(cell{c.Rand, c.group, j}).(float64) })
	}
}

// set has 8 of its group's 30 members.
func set(c cell) any {
	return seq.Map(c.Perm(30)[:8], func(rank int) string { return datasets.Word(c.group, rank) })
}

func misspelt(c cell) any {
	text := []byte(strings.Join(seq.Map(seq.UpTo[int](3), func(rank int) string { return datasets.Word(c.group, rank) }), " "))
	for range 3 {
		text[c.IntN(len(text))] = byte('a' + c.IntN(26))
	}
	return string(text)
}

func photograph(c cell) any {
	var file bytes.Buffer
	_ = jpeg.Encode(&file, sketch.Flower(sketch.Species()[c.group], c.Uint64()), nil) // A buffer does not fail.
	return file.Bytes()
}

// edges has 20 for each node.
var edges = drawnSource{[]string{"source", "target"}, []string{"integer", "integer"}, func(size int, seed uint64) [][]any {
	ends, _ := datasets.Network{Nodes: size / 20, Edges: size, Communities: groups, Mixing: 0.3}.Draw(seed)
	return seq.Map(ends, func(e [2]int32) []any { return []any{int(e[0]), int(e[1])} })
}}

// similarities is a square matrix, whose size is its number of cells.
var similarities = drawnSource{[]string{"similarity"}, []string{"float8[]"}, func(size int, seed uint64) [][]any {
	nodes := seq.UpTo[int](int(math.Sqrt(float64(size))))
	random := rand.New(rand.NewPCG(seed, 0))
	places := seq.Map(nodes, func(i int) complex128 {
		return complex(cell{random, i % groups, 0}.level(), cell{random, i % groups, 1}.level())
	})
	return seq.Map(nodes, func(i int) []any {
		return []any{seq.Map(places, func(p complex128) float64 { return math.Round(1e4*math.Exp(-cmplx.Abs(p-places[i])/2)) / 1e4 })}
	})
}}
