// Generate writes the data of the examples into a folder. Where the right
// answer is known, it is in a column named "truth" or in the files' names.
package main

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"log"
	"os"
	"path/filepath"

	"github.com/fiedlerdb/fiedler/internal/sketch"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: go run ./examples/generate FOLDER")
	}
	files := map[string][]byte{
		"spirals.csv":      spirals(),
		"moons-train.csv":  moons(1),
		"moons-test.csv":   moons(2),
		"arcs.csv":         arcs(),
		"blobs.csv":        blobs(),
		"colors.csv":       colors(),
		"blocks.csv":       blocks(0),
		"noisy-blocks.csv": blocks(0.25),
	}
	for slice := range uint64(2) {
		img, _ := sketch.Chest(256, slice+1)
		files[fmt.Sprintf("slice-%d.png", slice+1)] = encode(img)
	}
	for i := range 30 {
		folder, species := "flowers", sketch.Species()[i%3]
		if i >= 21 {
			folder = "new-flowers"
		}
		files[fmt.Sprintf("%s/%s-%d.png", folder, species, i/3+1)] = encode(sketch.Flower(species, uint64(i)))
	}
	for name, content := range files {
		path := filepath.Join(os.Args[1], name)
		check(os.MkdirAll(filepath.Dir(path), 0o755))
		check(os.WriteFile(path, content, 0o644))
	}
}

func encode(img image.Image) []byte {
	var file bytes.Buffer
	check(png.Encode(&file, img))
	return file.Bytes()
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
