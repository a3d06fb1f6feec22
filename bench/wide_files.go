package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/sketch"
	"github.com/fiedlerdb/fiedler/spectral"
)

// fileRoutes cluster and classify a file of each format, and write the result to another.
func fileRoutes(formats ...string) (routes []route) {
	for _, format := range formats {
		routes = append(routes, clusterFile(format), route{format + " classify", func(t *trial, ctx context.Context) (scored, error) {
			args, err := t.file(toClassify, format)
			if err != nil {
				return scored{}, err
			}
			return t.classify(ctx, args...)
		}})
	}
	return routes
}

func clusterFile(format string) route {
	return route{format + " cluster", func(t *trial, ctx context.Context) (scored, error) {
		args, err := t.file(toFit, format)
		if err != nil {
			return scored{}, err
		}
		return t.cluster(ctx, t.newResult(), args...)
	}}
}

// file writes rows, and returns the arguments that read them and write their result.
func (t *trial) file(d draw, format string) (args []string, err error) {
	path, output := filepath.Join(t.folder, t.sourceName(d)+"."+format), "result.csv"
	if format == "parquet" {
		output = "result.parquet"
	}
	args = []string{path, "--output", filepath.Join(t.folder, output)}
	if format == "folder" {
		return args, writeFolder(path, t.rows(d))
	}
	var content bytes.Buffer
	if err := writers[format](&content, t.columns(), t.rows(d)); err != nil {
		return nil, err
	}
	return args, os.WriteFile(path, content.Bytes(), 0o600)
}

var writers = map[string]func(out io.Writer, columns []string, rows [][]any) error{
	"csv": delimited(','), "tsv": delimited('\t'), "parquet": writeParquet, "xlsx": writeWorkbook,
	"csv.gz": func(out io.Writer, columns []string, rows [][]any) error {
		zipped := gzip.NewWriter(out)
		return cmp.Or(delimited(',')(zipped, columns, rows), zipped.Close())
	},
	"jsonl": func(out io.Writer, columns []string, rows [][]any) error {
		lines := json.NewEncoder(out)
		return cmp.Or(seq.Map(rows, func(row []any) error { return lines.Encode(record(columns, row)) })...)
	},
}

func delimited(delimiter rune) func(io.Writer, []string, [][]any) error {
	spell := func(cell any) string {
		if moment, ok := cell.(time.Time); ok {
			return moment.Format(time.RFC3339)
		}
		return fmt.Sprint(cell)
	}
	return func(out io.Writer, columns []string, rows [][]any) error {
		w := csv.NewWriter(out)
		w.Comma = delimiter
		return cmp.Or(w.Write(columns), w.WriteAll(seq.Map(rows, func(row []any) []string { return seq.Map(row, spell) })))
	}
}

func writeParquet(out io.Writer, columns []string, rows [][]any) error {
	var fields []reflect.StructField
	for j, name := range columns {
		fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", j), Type: reflect.TypeOf(rows[0][j]), Tag: reflect.StructTag(`parquet:"` + name + `"`)})
	}
	value := reflect.New(reflect.StructOf(fields))
	w := parquet.NewWriter(out, parquet.SchemaOf(value.Interface()), parquet.Compression(&parquet.Snappy))
	for _, row := range rows {
		for j, cell := range row {
			value.Elem().Field(j).Set(reflect.ValueOf(cell))
		}
		if err := w.Write(value.Interface()); err != nil {
			return err
		}
	}
	return w.Close()
}

func writeWorkbook(out io.Writer, columns []string, rows [][]any) error {
	book := excelize.NewFile()
	defer book.Close()
	sheet, err := book.NewStreamWriter(book.GetSheetName(0))
	if err != nil {
		return err
	}
	for i, row := range append([][]any{seq.Map(columns, func(name string) any { return name })}, rows...) {
		if err := sheet.SetRow(fmt.Sprint("A", i+1), row); err != nil {
			return err
		}
	}
	return cmp.Or(sheet.Flush(), book.Write(out))
}

func writeFolder(path string, rows [][]any) error {
	err := os.Mkdir(path, 0o700)
	for i := 0; i < len(rows) && err == nil; i++ {
		err = os.WriteFile(filepath.Join(path, fmt.Sprint(i, ".jpg")), rows[i][1].([]byte), 0o600)
	}
	return err
}

// pictureRoutes take a CT slice, whose rows are its pixels.
var pictureRoutes = []route{
	{"png segment", (*trial).segment},
	{"png classify", func(t *trial, ctx context.Context) (scored, error) {
		if t.fitted == "" {
			if _, err := t.segment(ctx); err != nil {
				return scored{}, err
			}
		}
		return t.paint(ctx, toClassify, "--output", "classify", t.fitted)
	}},
}

func (t *trial) segment(ctx context.Context) (scored, error) {
	t.fitted = t.newResult()
	return t.paint(ctx, toFit, "--labels", "segment", "--name", t.fitted, "--output", filepath.Join(t.folder, "result.png"))
}

// paint runs a command on a picture, with the flag that makes it print the matrix of labels.
func (t *trial) paint(ctx context.Context, d draw, labelsFlag string, command ...string) (scored, error) {
	picture, tissues := sketch.Chest(int(math.Sqrt(float64(t.size))), uint64(d))
	path := filepath.Join(t.folder, t.sourceName(d)+".png")
	var content bytes.Buffer
	if err := cmp.Or(png.Encode(&content, picture), os.WriteFile(path, content.Bytes(), 0o600)); err != nil {
		return scored{}, err
	}
	u, err := t.fiedler(ctx, append(command, path, labelsFlag, "-")...)
	labels := seq.Map(strings.Fields(strings.ReplaceAll(string(u.Output), ",", " ")), func(cell string) int {
		label, _ := strconv.Atoi(cell) // Anything else is no cluster.
		return label
	})
	return scored{u, spectral.AdjustedRand(tissues, labels)}, err
}
