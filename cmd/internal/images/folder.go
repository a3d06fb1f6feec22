package images

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/fiedlerdb/fiedler/cmd/internal/terminal"
	"github.com/fiedlerdb/fiedler/internal/parallel"
	"github.com/fiedlerdb/fiedler/internal/picture"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage"
)

// KeyColumn holds an imported image's path within its folder.
const KeyColumn = "file"

// Collection is the images in and under a folder, or one image.
type Collection struct {
	// Notices name the files that were passed over and, after the import, those
	// that could not be read. The latter keep their rows.
	Notices []string

	name, origin string
	root         string
	files        []string // Relative to root.
}

// IsFolder reports whether path is a folder.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// OpenCollection lists the images at a path.
func OpenCollection(path string) (c *Collection, err error) {
	c = &Collection{}
	if c.name, c.origin, err = identify(path); err != nil {
		return nil, err
	}
	var others []string
	if c.root, c.files, others, err = list(path); err != nil {
		return nil, err
	}
	if len(c.files) == 0 {
		return nil, spec.Refuse("%s is a folder with no images", path).Advise("name a folder of PNG, JPEG or TIFF files, or one file of rows")
	}
	if len(others) > 0 {
		c.Notices = []string{fmt.Sprintf("passed over what is not an image: %s, such as %s", terminal.Count(len(others), "file"), others[0])}
	}
	return c, nil
}

// Import presents the images as rows, and tells progress the share that is read.
// expect lists the columns of a model that will classify them, if there is one.
func (c *Collection) Import(ctx context.Context, expect []table.Column, progress func(done float64)) storage.Import {
	imageColumn := "image"
	if len(expect) == 1 && expect[0].Kind == table.Bytes && expect[0].Name != KeyColumn {
		imageColumn = expect[0].Name
	}
	return storage.Import{
		Name:    c.name,
		Origin:  c.origin,
		Columns: []storage.ImportColumn{{Name: KeyColumn, Type: storage.TypeText}, {Name: imageColumn, Type: storage.TypeBytes}},
		Key:     []string{KeyColumn},
		Write: func(w *storage.RowWriter) error {
			const chunk = 64
			for done := 0; done < len(c.files); done += chunk {
				progress(float64(done) / float64(len(c.files)))
				if err := c.write(ctx, w, c.files[done:min(done+chunk, len(c.files))]); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

// list returns the images and other files at a path, relative to root. Hidden
// ones, such as the "._" twins that macOS leaves, are in neither list.
func list(path string) (root string, images, others []string, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", nil, nil, err
	}
	if !info.IsDir() {
		return filepath.Dir(path), []string{filepath.Base(path)}, nil, nil
	}
	root = filepath.Clean(path) + string(filepath.Separator) // The separator makes the walk follow a linked root.
	err = filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		hidden := file != root && strings.HasPrefix(entry.Name(), ".")
		switch {
		case err != nil:
			return fmt.Errorf("listing the images: %w", err)
		case hidden && entry.IsDir():
			return filepath.SkipDir
		case hidden || entry.IsDir():
			return nil
		}
		relative, err := filepath.Rel(root, file)
		if Is(file) {
			images = append(images, relative)
		} else {
			others = append(others, relative)
		}
		return err
	})
	return root, images, others, err
}

func (c *Collection) write(ctx context.Context, w *storage.RowWriter, files []string) error {
	cells, problems := make([][]byte, len(files)), make([]error, len(files))
	err := parallel.For(ctx, len(files), 1, func(i, _ int) { cells[i], problems[i] = cell(filepath.Join(c.root, files[i])) })
	if err != nil {
		return err
	}
	for i, file := range files {
		if problems[i] != nil {
			c.Notices = append(c.Notices, problems[i].Error())
		}
		if file = filepath.ToSlash(file); !utf8.ValidString(file) {
			file = strconv.Quote(file)
		}
		w.Text(file)
		if cells[i] == nil {
			w.Null()
		} else {
			w.Bytes(cells[i])
		}
		if err := w.EndRow(); err != nil {
			return err
		}
	}
	return nil
}

// cell is what the database holds of an image: a small copy with the same
// features or, if it is unreadable, enough for the job to give the row a reason.
func cell(path string) ([]byte, error) {
	img, err := Read(path)
	if err != nil {
		return head(path, 64<<10), err
	}
	var small bytes.Buffer
	err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&small, picture.Shrink(img))
	return small.Bytes(), err
}
