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

	"github.com/fiedlerdb/fiedler/jobs/spec"
)

var cr, lf, crlf = []byte("\r"), []byte("\n"), []byte("\r\n")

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

// text opens a file's text. A fault in a gzip header comes from the first read.
func (f *File) text(c content) *textReader {
	var raw io.Reader = bufio.NewReaderSize(c.reader(), bufferSize)
	if c.starts(gzipMagic) {
		unzipped := new(gzip.Reader)
		_ = unzipped.Reset(raw) // Read returns the same error.
		raw = unzipped
	}
	decoder := encoding.UTF8Validator
	if f.options.encoding != nil {
		decoder = f.options.encoding.NewDecoder()
	}
	return &textReader{file: f, limit: c.maxExpanded(), decoded: transform.NewReader(raw, unicode.BOMOverride(decoder))}
}

func (t *textReader) Read(p []byte) (int, error) {
	if t.total > t.limit {
		return 0, t.file.tooExpanded(t.limit)
	}
	if t.row > maxRow+bufferSize {
		return 0, spec.Refuse("%s", t.file.label).
			Advise("the row after line %d is longer than the limit of %s: look for a quote that is not closed", t.rowLine, humanize.IBytes(maxRow))
	}
	n, err := t.decoded.Read(p)
	n = t.endLines(p[:n])
	t.lines += bytes.Count(p[:n], lf)
	t.total += int64(n)
	t.row += n
	return n, t.explain(err)
}

// endLines turns CR LF and a lone CR into LF, in place, and returns the new length.
func (t *textReader) endLines(p []byte) int {
	if len(p) == 0 || !t.afterCR && bytes.IndexByte(p, '\r') < 0 {
		return len(p)
	}
	text := p
	if t.afterCR {
		text = bytes.TrimPrefix(p, lf)
	}
	t.afterCR = bytes.HasSuffix(p, cr)
	return copy(p, bytes.ReplaceAll(bytes.ReplaceAll(text, crlf, lf), cr, lf))
}

func (t *textReader) endRow(line int) { t.row, t.rowLine = 0, line }

func (t *textReader) explain(err error) error {
	_, system := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil, errors.Is(err, io.EOF), system:
		return err
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return t.file.refuse(t.lines+1, "the text is not UTF-8").Advise("name its encoding, as in --encoding windows-1252, or save it as UTF-8")
	}
	return t.file.refuse(t.lines+1, "the file is damaged or cut short (%v)", err).Advise("get a new copy")
}

func (f *File) tooExpanded(limit int64) error {
	return spec.Refuse("%s expands to more than its limit of %s", f.label, humanize.IBytes(uint64(limit))).
		Advise("if it is sound, give it as uncompressed CSV")
}
