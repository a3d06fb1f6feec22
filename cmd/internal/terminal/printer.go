package terminal

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// Printer writes to one stream. On a terminal it wraps and uses colour;
// elsewhere each record stays on one plain line.
type Printer struct {
	out   io.Writer
	width int // Zero when out is not a terminal.
	color bool
	err   error
}

// NewPrinter returns a printer that suits out.
func NewPrinter(out io.Writer) *Printer {
	p := &Printer{out: out}
	if file, ok := out.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		p.width, _, _ = term.GetSize(int(file.Fd()))
		p.color = p.width > 0 && os.Getenv("NO_COLOR") == ""
	}
	return p
}

// IsTerminal reports whether a person is watching the stream.
func (p *Printer) IsTerminal() bool { return p.width > 0 }

// Err returns the first error in writing a line, such as a full disk.
func (p *Printer) Err() error { return p.err }

func (p *Printer) println(parts ...string) {
	if p.err == nil {
		_, p.err = fmt.Fprintln(p.out, strings.Join(parts, " "))
	}
}

func (p *Printer) paint(color text.Color, s string) string {
	if !p.color || s == "" {
		return s
	}
	return color.Sprint(s)
}

// Line prints one line.
func (p *Printer) Line(format string, args ...any) {
	p.println(clean(fmt.Sprintf(format, args...)))
}

// Title prints one line that stands out.
func (p *Printer) Title(format string, args ...any) {
	p.println(p.paint(text.Bold, clean(fmt.Sprintf(format, args...))))
}

// Blank prints an empty line.
func (p *Printer) Blank() { p.println() }

// Notice prints something that the user should know.
func (p *Printer) Notice(format string, args ...any) {
	const label = "note:"
	message := clean(fmt.Sprintf(format, args...))
	if p.IsTerminal() {
		message = text.WrapSoft(message, max(p.width-len(label)-2, minWrapWidth))
	}
	p.println(p.paint(text.FgYellow, label), strings.ReplaceAll(message, "\n", "\n"+strings.Repeat(" ", len(label)+1)))
}

// Error prints why a command failed.
func (p *Printer) Error(message string) {
	p.println(p.paint(text.FgRed, "fiedler:"), cleanLines(message))
}

// JSON prints a value for programs.
func (p *Printer) JSON(value any) error {
	encoder := json.NewEncoder(p.out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Column is a column of a table.
type Column struct {
	Title  string
	Right  bool // Aligned as numbers are.
	Accent bool // In colour.
	Sparse bool // Left out when all its cells are empty.
}

// minWrapWidth is the least room that the last column is given.
const minWrapWidth = 30

// Table prints rows under their titles, if they have any. The last column wraps.
func (p *Printer) Table(columns []Column, rows [][]string) {
	var (
		header  table.Row
		titled  bool
		configs []table.ColumnConfig
		body    = make([]table.Row, len(rows))
		room    = p.width
	)
	for c, column := range columns {
		width := 0
		for _, row := range rows {
			width = max(width, text.StringWidth(clean(row[c])))
		}
		if width == 0 && column.Sparse {
			continue
		}
		for r, row := range rows {
			cell := clean(row[c])
			if column.Accent {
				cell = p.paint(text.FgCyan, cell)
			}
			body[r] = append(body[r], cell)
		}
		config := table.ColumnConfig{Number: len(configs) + 1}
		if column.Right {
			config.Align, config.AlignHeader = text.AlignRight, text.AlignRight
		}
		if p.IsTerminal() && c == len(columns)-1 {
			config.WidthMax, config.WidthMaxEnforcer = max(room-1, minWrapWidth), text.WrapSoft
		}
		room -= max(width, text.StringWidth(column.Title)) + len(gutter)
		configs = append(configs, config)
		header = append(header, p.paint(text.Faint, clean(column.Title)))
		titled = titled || column.Title != ""
	}
	writer := table.NewWriter()
	writer.SetStyle(table.Style{Box: table.BoxStyle{PaddingRight: gutter}})
	writer.SetColumnConfigs(configs)
	if titled {
		writer.AppendHeader(header)
	}
	writer.AppendRows(body)
	for line := range strings.Lines(writer.Render()) {
		p.println(strings.TrimRight(line, " \n"))
	}
}

const gutter = "  "

// Facts is a list of named values.
type Facts [][]string

// Add appends a fact, unless it is empty.
func (f *Facts) Add(name, value string) {
	if value != "" {
		*f = append(*f, []string{name, value})
	}
}

// Facts prints the names in one column and the values in another.
func (p *Printer) Facts(facts Facts) { p.Table([]Column{{Accent: true}, {}}, facts) }

const progressSteps = 1000

// Progress is a bar that is drawn only on a terminal, and erased when it ends.
type Progress struct{ bar *progressbar.ProgressBar }

// Progress returns a bar that shows nothing until it is first set.
func (p *Printer) Progress() Progress {
	return Progress{progressbar.NewOptions(progressSteps,
		progressbar.OptionSetWriter(p.out),
		progressbar.OptionSetVisibility(p.IsTerminal()),
		progressbar.OptionSetWidth(min(30, max(p.width-45, 5))),
		progressbar.OptionSetPredictTime(false),
		progressbar.OptionThrottle(50*time.Millisecond),
		progressbar.OptionUseANSICodes(true),
		progressbar.OptionClearOnFinish(),
	)}
}

// Set shows a stage and the share of the whole that is done.
func (p Progress) Set(stage string, done float64) {
	p.bar.Describe(fmt.Sprintf("%-22.22s", clean(stage)))
	_ = p.bar.Set(min(int(done*progressSteps), progressSteps-1)) // A full bar would end itself.
}

// End erases the bar.
func (p Progress) End() { _ = p.bar.Finish() }
