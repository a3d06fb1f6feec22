package main

import (
	"bufio"
	"encoding/json"
	"io"
	"strings"

	"github.com/fiedlerdb/fiedler/cmd/internal/files"
	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/storage"
)

// tablePage bounds the rows that are held to be aligned together.
const tablePage = 10000

// console prints what "fiedler sql" gets back: tables, CSV, or a JSON array for each statement with rows.
type console struct {
	io.Reader
	*bufio.Writer
	app *app
	csv *files.Writer // Nil without --csv.

	columns []storage.SQLColumn // Nil between statements.
	page    [][]string
	rows    int
	printed bool
}

func (a *app) newConsole(csv bool) *console {
	c := &console{Reader: a.stdin, Writer: bufio.NewWriter(a.stdout), app: a}
	if csv {
		c.csv = files.NewWriter(c.Writer)
	}
	return c
}

func (c *console) Notice(message string) { c.app.log.Notice("%s", message) }

func (c *console) Columns(columns []storage.SQLColumn) (err error) {
	c.columns, c.rows = columns, 0
	switch {
	case c.app.json:
		err = c.WriteByte('[')
	case c.csv != nil:
		err = c.csv.Cells(seq.Map(columns, func(column storage.SQLColumn) string { return column.Name }))
	case c.printed:
		c.app.out.Blank()
	}
	c.printed = true
	return err
}

func (c *console) Row(cells [][]byte) error {
	if c.rows++; c.app.json {
		return c.writeObject(cells)
	}
	row := seq.Map(cells, func(cell []byte) string { return string(cell) })
	if c.csv != nil {
		return c.csv.Cells(row)
	}
	if len(c.page) == tablePage {
		c.printPage()
	}
	c.page = append(c.page, row)
	return nil
}

func (c *console) writeObject(cells [][]byte) error {
	object := []byte(",\n  {")
	if c.rows == 1 {
		object = object[1:]
	}
	for i, column := range c.columns {
		name, _ := json.Marshal(column.Name)
		value, err := column.JSON(cells[i])
		if err != nil {
			return err
		}
		if i > 0 {
			object = append(object, ", "...)
		}
		object = append(append(append(object, name...), ": "...), value...)
	}
	_, err := c.Write(append(object, '}'))
	return err
}

func (c *console) printPage() {
	columns := seq.Map(c.columns, func(column storage.SQLColumn) terminal.Column {
		return terminal.Column{Title: column.Name, Right: column.IsNumber()}
	})
	c.app.out.Table(columns, c.page)
	c.page = nil
}

func (c *console) Done(tag string) error {
	switch {
	case c.columns == nil:
		c.app.log.Line("%s", tag)
	case c.app.json:
		_, _ = c.WriteString(strings.Repeat("\n", min(c.rows, 1)) + "]\n") // Flush reports a failure.
	case c.csv == nil:
		c.printPage()
	}
	c.columns = nil
	return c.flush()
}

func (c *console) flush() error {
	if c.csv != nil {
		if err := c.csv.Flush(); err != nil {
			return err
		}
	}
	return c.Flush()
}

// finish keeps standard output valid JSON when no statement returned rows.
func (c *console) finish() error {
	if c.app.json && !c.printed {
		_, _ = c.WriteString("[]\n")
	}
	return c.flush()
}
