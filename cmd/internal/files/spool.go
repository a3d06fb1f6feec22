package files

import (
	"bufio"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"math"
	"strconv"
)

// spool keeps the records of a format that is slow to parse, as CSV with the
// line number first. It sets f.records to give them all at the widest one's width.
func (f *File) spool(fill func(add func(line int, cells []string) error) error) error {
	file, err := f.temporary()
	if err != nil {
		return err
	}
	writer := csv.NewWriter(bufio.NewWriterSize(file, bufferSize))
	width := 0
	var record []string
	err = fill(func(line int, cells []string) error {
		if width = max(width, len(cells)); width > maxColumns {
			return f.tooWide(line)
		}
		record = append(append(record[:0], strconv.Itoa(line)), cells...)
		return writer.Write(record)
	})
	if writer.Flush(); err != nil || writer.Error() != nil {
		return errors.Join(err, writer.Error())
	}
	f.native = true
	f.records = func(ctx context.Context, yield func(int, []string) error) error {
		reader := csv.NewReader(bufio.NewReaderSize(io.NewSectionReader(file, 0, math.MaxInt64), bufferSize))
		reader.FieldsPerRecord, reader.ReuseRecord = -1, true
		cells := make([]string, width)
		for ctx.Err() == nil {
			record, err := reader.Read()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			line, _ := strconv.Atoi(record[0])
			clear(cells[copy(cells, record[1:]):])
			if err := yield(line, cells); err != nil {
				return err
			}
		}
		return ctx.Err()
	}
	return nil
}

func (f *File) tooWide(line int) error {
	return f.refuse(line, "there are more columns than the limit of %d: keep fewer, or put many numbers in one cell as [1,2,3]", maxColumns)
}
