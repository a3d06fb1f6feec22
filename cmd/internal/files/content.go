package files

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"regexp"
	"slices"

	"github.com/fiedlerdb/fiedler/cmd/internal/parquetfile"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

const (
	// A compressed file may expand to so many times its size, or to the floor.
	maxExpansion   = 200
	expansionFloor = 256 << 20

	gzipMagic  = "\x1f\x8b"
	headBytes  = 1 << 20 // What tells the format and the delimiter.
	bufferSize = 64 << 10
)

// content is a file's bytes, which can be read many times.
type content struct{ *io.SectionReader }

func (c content) reader() *io.SectionReader { return io.NewSectionReader(c, 0, c.Size()) }

func (c content) starts(magic string) bool {
	head := make([]byte, len(magic))
	_, err := c.ReadAt(head, 0)
	return err == nil && string(head) == magic
}

func (c content) maxExpanded() int64 { return max(expansionFloor, maxExpansion*c.Size()) }

// claimsTooMuch reports whether a gzip file ends with a size that is over its limit.
func (c content) claimsTooMuch() bool {
	var size [4]byte
	_, err := c.ReadAt(size[:], c.Size()-int64(len(size)))
	return err == nil && c.starts(gzipMagic) && int64(binary.LittleEndian.Uint32(size[:])) > c.maxExpanded()
}

// openContent opens the file, or a copy of it if it can be read only once.
func (f *File) openContent(ctx context.Context, stream io.Reader) (content, error) {
	if f.path != Stdin {
		file, err := os.Open(f.path)
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			return content{}, spec.Refuse("cannot open %s: %v", f.label, pathErr.Err)
		}
		f.held = append(f.held, file)
		switch info, err := file.Stat(); {
		case err != nil:
			return content{}, err
		case info.IsDir():
			return content{}, spec.Refuse("%s is a folder", f.label).Advise("name a file")
		case info.Mode().IsRegular():
			return content{io.NewSectionReader(file, 0, info.Size())}, nil
		}
		stream = file
	}
	file, err := f.temporary()
	if err != nil {
		return content{}, err
	}
	// A read from a pipe or a terminal cannot be interrupted.
	var size int64
	copied := make(chan error, 1)
	go func() {
		var err error
		size, err = io.Copy(file, stream)
		copied <- err
	}()
	select {
	case err := <-copied:
		return content{io.NewSectionReader(file, 0, size)}, err
	case <-ctx.Done():
		return content{}, ctx.Err()
	}
}

// temporary makes a file that leaves nothing behind, even if the process is killed.
func (f *File) temporary() (*os.File, error) {
	file, err := os.CreateTemp("", "fiedler-*")
	if err != nil {
		return nil, err
	}
	f.held = append(f.held, file)
	return file, os.Remove(file.Name())
}

var (
	otherFormats = []struct{ magic, what string }{
		{"\xd0\xcf\x11\xe0", "an old or password-protected Excel workbook"},
		{"SQLite format", "a SQLite database"},
		{"\x93NUMPY", "a NumPy file"},
		{"%PDF-", "a PDF document"},
		{"\x28\xb5\x2f\xfd", "compressed with zstd"},
		{"\xfd7zXZ", "compressed with xz"},
		{"\x89PNG", "an image (see fiedler segment)"},
		{"\xff\xd8\xff", "an image (see fiedler segment)"},
	}
	jsonExtensions = []string{".jsonl", ".ndjson", ".json"}
	jsonStart      = regexp.MustCompile(`^(\s*(//|` + fence + `).*\n)*\s*(\{\s*"[^"]*"\s*:|\[\s*[{\[])`)
)

// openFormat tells the format from the first bytes, and sets f.records.
func (f *File) openFormat(ctx context.Context, c content) error {
	if c.starts("PK\x03\x04") {
		return f.openWorkbook(ctx, c)
	}
	for _, other := range otherFormats {
		if c.starts(other.magic) {
			return spec.Refuse("%s is %s", f.label, other.what).Advise("save its table as CSV, xlsx, JSON Lines or Parquet")
		}
	}
	if f.options.sheet != "" {
		return spec.Refuse("%s is not a workbook, so it has no sheets", f.label).Advise("remove --sheet")
	}
	_, extension := splitExtension(f.path)
	// A page header starts with 0x15, and so does the footer of a file with no rows. No text does.
	if c.starts(parquetfile.Magic+"\x15") || extension == ".parquet" {
		return f.openParquet(ctx, c)
	}
	if c.claimsTooMuch() {
		// A file that was cut short claims anything, so see. Not parsing makes that quick.
		text := f.text(c)
		text.row = math.MinInt // No row is too long.
		if _, err := io.Copy(io.Discard, text); err != nil {
			return err
		}
	}
	head, err := io.ReadAll(io.LimitReader(f.text(c), headBytes))
	if err != nil {
		return err
	}
	if first, _, _ := bytes.Cut(head, []byte("\n")); bytes.Count(first, []byte{0}) > len(first)/4 {
		return f.refuse(1, "this is not text in the expected encoding").Advise("name the right one, as in --encoding utf-16le")
	}
	if f.options.delimiter == 0 && (slices.Contains(jsonExtensions, extension) || jsonStart.Match(head)) {
		return f.openJSON(ctx, c, head)
	}
	f.openDelimited(c, head)
	return nil
}
