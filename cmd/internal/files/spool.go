package files

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"math"
	"os"
)

// sparseRow is the cells of a row that are not empty, each with its place.
type sparseRow struct {
	Line   int
	Places []int
	Cells  []string
}

func (r *sparseRow) reset(line int) { r.Line, r.Places, r.Cells = line, r.Places[:0], r.Cells[:0] }

func (r *sparseRow) set(place int, cell string) {
	if cell != "" {
		r.Places, r.Cells = append(r.Places, place), append(r.Cells, cell)
	}
}

// spool keeps the rows of a format that is slow to parse in a temporary file.
type spool struct {
	file    *os.File
	buffer  *bufio.Writer
	encoder *gob.Encoder
	rows    int
	filled  []int // For each place, the rows that have a cell there.
}

func (f *File) newSpool() (*spool, error) {
	file, err := f.temporary()
	buffer := bufio.NewWriterSize(file, bufferSize)
	return &spool{file: file, buffer: buffer, encoder: gob.NewEncoder(buffer)}, err
}

// add keeps a row of a table that is at least so wide.
func (s *spool) add(row *sparseRow, width int) error {
	s.filled = append(s.filled, make([]int, max(0, width-len(s.filled)))...)
	for _, place := range row.Places {
		s.filled[place]++
	}
	s.rows++
	return s.encoder.Encode(row)
}

// records gives the rows back, all as wide, with the places that keep accepts.
func (s *spool) records(keep func(place int) bool) (records, error) {
	columns, width := make([]int, len(s.filled)), 0
	for place := range columns {
		if columns[place] = -1; keep(place) {
			columns[place] = width
			width++
		}
	}
	return func(ctx context.Context, yield func(int, []string) error) error {
		decoder := gob.NewDecoder(bufio.NewReaderSize(io.NewSectionReader(s.file, 0, math.MaxInt64), bufferSize))
		cells := make([]string, width)
		var row sparseRow
		for range s.rows {
			row.reset(0)
			if err := errors.Join(ctx.Err(), decoder.Decode(&row)); err != nil {
				return err
			}
			clear(cells)
			for i, place := range row.Places {
				if columns[place] >= 0 {
					cells[columns[place]] = row.Cells[i]
				}
			}
			if err := yield(row.Line, cells); err != nil {
				return err
			}
		}
		return nil
	}, s.buffer.Flush()
}
