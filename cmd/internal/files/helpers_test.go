package files

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// recorder spells rows as "1|a|NULL", with " / " between them.
type recorder struct {
	rows, row []string
}

func (r *recorder) Null()              { r.row = append(r.row, "NULL") }
func (r *recorder) Int(n int64)        { r.row = append(r.row, strconv.FormatInt(n, 10)) }
func (r *recorder) Float(x float64)    { r.row = append(r.row, strconv.FormatFloat(x, 'g', -1, 64)) }
func (r *recorder) Bool(b bool)        { r.row = append(r.row, strconv.FormatBool(b)) }
func (r *recorder) Text(text string)   { r.row = append(r.row, text) }
func (r *recorder) Vector(v []float64) { r.row = append(r.row, fmt.Sprint(v)) }

func (r *recorder) Time(t time.Time) {
	r.row = append(r.row, strings.TrimSuffix(t.UTC().Format(time.DateTime), " 00:00:00"))
}

func (r *recorder) EndRow() error {
	r.rows, r.row = append(r.rows, strings.Join(r.row, "|")), nil
	return nil
}

func withFlags(t testing.TB, options Options, flags string) Options {
	t.Helper()
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	options.AddFlags(set)
	if err := set.Parse(strings.Fields(flags)); err != nil {
		t.Fatal(err)
	}
	return options
}

// read gives a file's table as "a:int8|b:text / 1|x / 2|y", and its notices.
func read(ctx context.Context, content string, options Options) (table, notices string, err error) {
	f, err := Open(ctx, Stdin, strings.NewReader(content), options)
	if err != nil {
		return "", "", err
	}
	defer f.Close()
	var r recorder
	for _, c := range f.Import(ctx).Columns {
		r.Text(c.Name + ":" + string(c.Type))
	}
	_ = r.EndRow()
	err = f.write(ctx, &r)
	return strings.Join(r.rows, " / "), strings.Join(f.Notices(), "\n"), err
}

// reading is a file, and the table or the parts of the message that it gives.
type reading struct {
	content string
	flags   string
	options Options
	table   string
	notice  string
	refusal []string
}

func (c reading) check(t *testing.T) {
	t.Helper()
	table, notices, err := read(t.Context(), c.content, withFlags(t, c.options, c.flags))
	switch {
	case c.refusal != nil:
		checkRefusal(t, err, c.refusal...)
	case err != nil:
		t.Error(err)
	case table != c.table:
		t.Errorf("got  %s\nwant %s", table, c.table)
	case !strings.Contains(notices, c.notice):
		t.Errorf("the notices %q lack %q", notices, c.notice)
	}
}

func checkAll(t *testing.T, cases map[string]reading) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, c.check)
	}
}

func checkRefusal(t *testing.T, err error, parts ...string) {
	t.Helper()
	if !spec.IsRefusal(err) {
		t.Fatalf("got %v, want a refusal with %q", err, parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("the refusal %q lacks %q", err, part)
		}
	}
}
