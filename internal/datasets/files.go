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
	content, err := readFile(path)
	if err != nil {
		return Set{}, err
	}
	records, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
	if err != nil {
		return Set{}, fmt.Errorf("%s: %w", path, err)
	}
	if len(records) < 2 {
		return Set{}, fmt.Errorf("%s has no rows", path)
	}
	header, rows := records[0], records[1:]
	name, _, _ := strings.Cut(filepath.Base(path), ".csv")
	set := Set{Name: name}
	var features []int
	for j, column := range header {
		if strings.HasPrefix(column, "label") {
			set.References = append(set.References, numberLabels(rows, j))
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

// numberLabels numbers the values of a column as they appear, except that "0" is noise.
func numberLabels(rows [][]string, column int) []int {
	labels, numbers := make([]int, len(rows)), map[string]int{"0": 0}
	for i, row := range rows {
		if _, ok := numbers[row[column]]; !ok {
			numbers[row[column]] = len(numbers)
		}
		labels[i] = numbers[row[column]]
	}
	return labels
}

// ReadFolder loads every *.csv.gz file of a folder, in order of name.
func ReadFolder(folder string) ([]Set, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var sets []Set
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".csv.gz") {
			set, err := Read(filepath.Join(folder, entry.Name()))
			if err != nil {
				return nil, err
			}
			sets = append(sets, set)
		}
	}
	return sets, nil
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
