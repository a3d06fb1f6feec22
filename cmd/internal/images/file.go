// Package images turns image files into rows to import, and the clusters of
// pixels back into files.
package images

import (
	"fmt"
	"image"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fiedlerdb/fiedler/internal/picture"
)

// maxFileBytes holds the largest image uncompressed, at 16 bits in four channels.
const maxFileBytes = 9 * picture.MaxPixels

// extensions include formats that cannot be read, so that such a file is named
// and not passed over.
var extensions = []string{".png", ".jpg", ".jpeg", ".tif", ".tiff", ".gif", ".bmp", ".webp", ".heic", ".heif", ".avif"}

// Is reports whether a file is meant as an image, by its name or its first bytes.
func Is(path string) bool {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() { // Looking into a pipe would use it up.
		return false
	}
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) || picture.Is(head(path, 16))
}

// Read decodes an image file.
func Read(path string) (image.RGBA64Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s is over the limit of %d MiB for an image: scale it down", path, maxFileBytes>>20)
	}
	img, err := picture.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return img, nil
}

// head returns up to the first n bytes of a file, and nil if it cannot be opened.
func head(path string, n int64) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, n))
	return data
}

// identify returns the default model name of a file or folder, and what tells
// it from others of that name.
func identify(path string) (name, origin string, err error) {
	path, err = filepath.Abs(path)
	name = filepath.Base(path)
	if IsFolder(path) {
		return name, "folder " + path, err
	}
	return strings.TrimSuffix(name, filepath.Ext(name)), "file " + path, err
}
