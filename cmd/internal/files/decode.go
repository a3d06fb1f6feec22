package files

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fiedlerdb/fiedler/jobs"
)

// textReader gives a file as UTF-8 with each line ended by a line feed. Its
// errors are refusals that name the line.
type textReader struct {
	file    *File
	decoded io.Reader
	afterCR bool
	lines   int
	total   int64
	limit   int64
	row     int // Bytes read since the last row ended; its reader resets this.
	rowLine int // Where the last row started.
}

func (f *File) text(c content) (*textReader, error) {
	t := &textReader{file: f, limit: c.maxExpanded()}
	var raw io.Reader = bufio.NewReaderSize(c.reader(), bufferSize)
	if c.starts(gzipMagic) {
		var err error
		if raw, err = gzip.NewReader(raw); err != nil {
			return nil, t.explain(err)
		}
	}
	decoder := encoding.UTF8Validator
	if f.options.encoding != nil {
		decoder = f.options.encoding.NewDecoder()
	}
	t.decoded = transform.NewReader(raw, unicode.BOMOverride(decoder))
	return t, nil
}

func (t *textReader) Read(p []byte) (int, error) {
	if t.total > t.limit {
		return 0, t.file.tooExpanded(t.limit)
	}
	if t.row > maxRow+bufferSize {
		return 0, jobs.Refuse("%s: the row after line %d is longer than the limit of %s: look for a quote that is not closed",
			t.file.label, t.rowLine, humanize.IBytes(maxRow))
	}
	n, err := t.decoded.Read(p)
	if t.afterCR || bytes.IndexByte(p[:n], '\r') >= 0 {
		n = t.endLines(p[:n])
	}
	t.lines += bytes.Count(p[:n], []byte{'\n'})
	t.total += int64(n)
	t.row += n
	return n, t.explain(err)
}

// endLines turns CR LF and a lone CR into LF, in place, and returns the new length.
func (t *textReader) endLines(p []byte) (n int) {
	if len(p) > 0 && t.afterCR {
		if t.afterCR = false; p[0] == '\n' {
			p = p[:copy(p, p[1:])]
		}
	}
	for rest := p; len(rest) > 0; {
		line, after, found := bytes.Cut(rest, []byte{'\r'})
		n += copy(p[n:], line)
		if !found {
			break
		}
		t.afterCR, rest = len(after) == 0, bytes.TrimPrefix(after, []byte{'\n'})
		p[n] = '\n'
		n++
	}
	return n
}

func (t *textReader) endRow(line int) { t.row, t.rowLine = 0, line }

// drain reads to the end, for the error that may come before it.
func (t *textReader) drain() error {
	for {
		t.endRow(t.lines)
		if _, err := io.CopyN(io.Discard, t, headBytes); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (t *textReader) explain(err error) error {
	_, system := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil, errors.Is(err, io.EOF), system:
		return err
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return t.file.refuse(t.lines+1, "the text is not UTF-8: name its encoding, as in --encoding windows-1252, or save it as UTF-8")
	}
	return t.file.refuse(t.lines+1, "the file is damaged or cut short (%v): get a new copy", err)
}

func (f *File) tooExpanded(limit int64) error {
	return jobs.Refuse("%s expands to more than its limit of %s: if it is sound, give it as uncompressed CSV",
		f.label, humanize.IBytes(uint64(limit)))
}
