package datasets

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"
)

// FashionFolder is where Debian's package dataset-fashion-mnist puts its files.
const FashionFolder = "/usr/share/datasets/fashion-mnist"

// Read loads a CSV file, gzipped if its name ends in .gz. Each column whose name
// begins with "label" is a reference; the others must be numbers.
func Read(path string) (Set, error) {
	records, err := Records(path, ',')
	if err != nil {
		return Set{}, err
	}
	header, rows := records[0], records[1:]
	name, _, _ := strings.Cut(filepath.Base(path), ".csv")
	set := Set{Name: name}
	var features []int
	for j, column := range header {
		if strings.HasPrefix(column, "label") {
			set.References = append(set.References, NumberLabels(rows, j, true))
		} else {
			features = append(features, j)
		}
	}
	set.Data = mat.NewDense(len(rows), len(features), nil)
	for i, row := range rows {
		for to, from := range features {
			if set.Data.RawRowView(i)[to], err = strconv.ParseFloat(row[from], 64); err != nil {
				return Set{}, fmt.Errorf("%s, column %s: %w", path, header[from], err)
			}
		}
	}
	return set, nil
}

// Records reads a delimited file with a header and some rows, gzipped if its name ends in .gz.
func Records(path string, comma rune) ([][]string, error) {
	content, err := readFile(path)
	if err != nil {
		return nil, err
	}
	reader := csv.NewReader(bytes.NewReader(content))
	reader.Comma = comma
	records, err := reader.ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(records) < 2 {
		return nil, fmt.Errorf("%s has no rows", path)
	}
	return records, nil
}

// NumberLabels numbers the values of a column from 1 as they appear. If noise is set, "0" stays 0.
func NumberLabels(rows [][]string, column int, noise bool) []int {
	labels, numbers := make([]int, len(rows)), map[string]int{}
	for i, row := range rows {
		if numbers[row[column]] == 0 && (!noise || row[column] != "0") {
			numbers[row[column]] = len(numbers) + 1
		}
		labels[i] = numbers[row[column]]
	}
	return labels
}

// Fashion loads all 70,000 images of Fashion-MNIST (Xiao, Rasul and Vollgraf,
// 2017), each as 784 pixels from 0 to 255.
func Fashion(folder string) (Set, error) {
	const imageHeader, labelHeader, pixels = 16, 8, 28 * 28
	var images []byte
	var labels []int
	for _, part := range []string{"train", "t10k"} {
		imageFile, err := readFile(filepath.Join(folder, part+"-images-idx3-ubyte.gz"))
		if err != nil {
			return Set{}, err
		}
		labelFile, err := readFile(filepath.Join(folder, part+"-labels-idx1-ubyte.gz"))
		if err != nil {
			return Set{}, err
		}
		if len(labelFile) <= labelHeader || len(imageFile)-imageHeader != pixels*(len(labelFile)-labelHeader) {
			return Set{}, fmt.Errorf("%s: the %s images and labels do not match", folder, part)
		}
		images = append(images, imageFile[imageHeader:]...)
		for _, label := range labelFile[labelHeader:] {
			labels = append(labels, 1+int(label))
		}
	}
	values := make([]float64, len(images))
	for i, pixel := range images {
		values[i] = float64(pixel)
	}
	return Set{"fashion", mat.NewDense(len(labels), pixels, values), [][]int{labels}}, nil
}

func readFile(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if err != nil || !strings.HasSuffix(path, ".gz") {
		return content, err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(content))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return io.ReadAll(unzipped)
}
