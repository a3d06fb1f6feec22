package files

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/spectral"
)

// Options says how to read a file. The zero value works everything out from
// the file, and refuses one that is ambiguous.
type Options struct {
	// From the job's options. A column that the job will not use is never a
	// reason to refuse the file.
	Input                 spec.Input
	Distance              spectral.Distance
	Key, Columns, Exclude []string
	Types                 map[string]string
	// Expect lists the columns of the model that will classify the file.
	Expect []table.Column
	Fitted []string // All the columns of the source that the model was fitted on, in their order.

	// From the flags; zero when not given.
	sheet     string
	delimiter rune
	encoding  encoding.Encoding
	header    int // A line, or noHeader.
	headerEnd int // The header's last line.
	skip      [][2]int
	decimal   choice // point or comma.
	dateOrder choice // dayFirst or monthFirst.
	missing   missingValues
}

// choice is one of the two ways to read a number or a date, once it is known.
type choice struct {
	way   int
	known bool
}

const (
	noHeader    = -1
	noDelimiter = '\x1f' // The unit separator, which no one types.
)

// AddFlags adds the flags that settle how a file is read.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.sheet, "sheet", "", "sheet of a workbook, by `name` or number")
	flags.Func("delimiter", "`character` between a file's cells, or tab, space or none", o.setDelimiter)
	flags.Func("encoding", "`name` of a file's text encoding, such as windows-1252 (default UTF-8)", o.setEncoding)
	flags.Func("header", "`line` of a file that has the column names, or lines such as 1-3, or none", o.setHeader)
	flags.Func("skip-lines", "`lines` of a file to leave out, such as 2,45-50,90-", o.addSkipped)
	flags.Func("decimal", "decimal `mark` of a file's numbers: point or comma", func(text string) error {
		return o.decimal.set(cmp.Or(map[string]string{".": "point", ",": "comma"}[text], text), "point", "comma")
	})
	flags.Func("date-order", "`order` of a file's dates such as 01/02/2024: dmy or mdy", func(text string) error {
		return o.dateOrder.set(text, "dmy", "mdy")
	})
	flags.Func("missing", "`text` or number that stands for a missing value in a file; may be repeated", o.missing.add)
}

func (c *choice) set(text, first, second string) error {
	if c.way = slices.Index([]string{first, second}, strings.ToLower(text)); c.way < 0 {
		return fmt.Errorf("give %s or %s", first, second)
	}
	c.known = true
	return nil
}

var delimiterNames = map[string]rune{
	"tab": '\t', `\t`: '\t', "space": ' ', "comma": ',', "semicolon": ';', "none": noDelimiter,
}

func (o *Options) setDelimiter(text string) error {
	if o.delimiter = delimiterNames[text]; o.delimiter != 0 {
		return nil
	}
	r, size := utf8.DecodeRuneInString(text)
	if size != len(text) || r == utf8.RuneError || strings.ContainsRune("\"\r\n\x00", r) {
		return errors.New("give one character other than a quote, or tab, space or none")
	}
	o.delimiter = r
	return nil
}

func (o *Options) setEncoding(name string) (err error) {
	if o.encoding, err = htmlindex.Get(name); err != nil {
		return errors.New("give a name such as utf-8, utf-16le, windows-1252, macintosh, shift_jis or gbk")
	}
	return nil
}

func (o *Options) setHeader(text string) error {
	var ok bool
	if text == "none" || text == "0" {
		o.header = noHeader
	} else if o.header, o.headerEnd, ok = parseSpan(text); !ok || o.headerEnd-o.header >= maxPreamble {
		return errors.New("give a line number, a range such as 1-3, or none")
	}
	return nil
}

func (o *Options) addSkipped(text string) error {
	for span := range strings.SplitSeq(text, ",") {
		first, last, ok := parseSpan(span)
		if !ok {
			return errors.New("give line numbers and ranges, such as 2,45-50,90-")
		}
		o.skip = append(o.skip, [2]int{first, last})
	}
	return nil
}

// parseSpan reads 2, 45-50 or 90-.
func parseSpan(text string) (first, last int, ok bool) {
	from, to, isSpan := strings.Cut(strings.TrimSpace(text), "-")
	first, _ = strconv.Atoi(from)
	last, _ = strconv.Atoi(to)
	if !isSpan {
		last = first
	} else if to == "" {
		last = math.MaxInt
	}
	return first, last, 1 <= first && first <= last
}

func (o *Options) skips(line int) bool {
	return slices.ContainsFunc(o.skip, func(span [2]int) bool { return span[0] <= line && line <= span[1] })
}

// named lists the columns that an option or the model names.
func (o *Options) named() []string {
	return slices.Concat(o.Key, o.Columns, o.Exclude, slices.Sorted(maps.Keys(o.Types)), table.Names(o.Expect))
}

// hasRows reports whether the file is a table of rows, and not a graph.
func (o *Options) hasRows() bool { return o.Input == "" || o.Input == spec.InputFeatures }
