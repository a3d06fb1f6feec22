package main

import (
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/datasets"
	"github.com/fiedlerdb/fiedler/internal/sketch"
	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/spectral"
)

func encoded(t *testing.T, img image.Image) string {
	t.Helper()
	var file strings.Builder
	check(t, png.Encode(&file, img))
	return file.String()
}

func (s terminalSession) writeFlowers(folder string, first, count int) {
	for i := first; i < first+count; i++ {
		species := sketch.Species()[i%3]
		s.write(fmt.Sprintf("%s/%s/%d.png", folder, species, i), encoded(s.t, sketch.Flower(species, uint64(i))))
	}
}

// matrix reads what --labels wrote.
func (s terminalSession) matrix(name string) (labels []int) {
	for cell := range strings.FieldsSeq(strings.ReplaceAll(s.read(name), ",", " ")) {
		label, err := strconv.Atoi(cell)
		check(s.t, err)
		labels = append(labels, label)
	}
	return labels
}

// regions reads a picture, and numbers its colours.
func (s terminalSession) regions(name string) (labels []int) {
	img, err := png.Decode(strings.NewReader(s.read(name)))
	check(s.t, err)
	for y := range img.Bounds().Dy() {
		for x := range img.Bounds().Dx() {
			r, g, b, _ := img.At(x, y).RGBA()
			labels = append(labels, int(r>>8<<16|g>>8<<8|b>>8))
		}
	}
	return labels
}

// folderAgreement scores --output against the folders that the files are in.
func folderAgreement(t *testing.T, output string) float64 {
	t.Helper()
	return agreement(t, strings.Replace(strings.ReplaceAll(output, "/", ","), "file", "folder,file", 1), "folder", "cluster")
}

func TestSegmentFindsTheTissuesOfANoisySliceAndTheNext(t *testing.T) {
	t.Parallel()
	s := newSession(t, testenv.Database(t))
	first, tissues := sketch.Chest(1024, 1)
	s.write("first.png", encoded(t, first))
	s.fiedler("segment", "first.png", "--output", "out.png", "--labels", "out.csv")
	labels, right := s.matrix("out.csv"), 0
	for i, label := range labels {
		if label == tissues[i] { // Both count from the commonest.
			right++
		}
	}
	if share := float64(right) / float64(len(tissues)); share < 0.98 {
		t.Errorf("%.3f of the pixels are right", share)
	}
	if got := spectral.AdjustedRand(labels, s.regions("out.png")); got < 0.999999 {
		t.Errorf("the picture and the matrix differ: ARI %v", got)
	}

	// The next slice has another size, and 8 bits in each of three channels.
	deep, tissues := sketch.Chest(200, 2)
	next := image.NewRGBA(deep.Rect)
	for i := range tissues {
		next.Set(i%200, i/200, deep.At(i%200, i/200))
	}
	s.write("next.png", encoded(t, next))
	s.fiedler("classify", "first", "next.png", "--output", "next-out.png")
	if got := spectral.AdjustedRand(tissues, s.regions("next-out.png")); got < 0.98 {
		t.Errorf("next slice: ARI %v", got)
	}
}

func TestSegmentSeparatesLungSoftTissueAndBone(t *testing.T) {
	t.Parallel()
	path := testenv.Shared(t, "examples/ct-slice.png")
	var result struct{ Clusters []struct{ Size float64 } }
	newSession(t, testenv.Database(t)).decode(&result, "segment", path, "-k", "3", "--output", "out.png")
	for i, want := range []float64{12000, 3600, 700} {
		if got := result.Clusters[i].Size; got < 0.85*want || got > 1.15*want {
			t.Errorf("cluster %d has %v pixels, want about %v", i+1, got, want)
		}
	}
}

func TestPositionPartsRegionsOfOneColor(t *testing.T) {
	t.Parallel()
	s := newSession(t, testenv.Database(t))
	img := image.NewRGBA(image.Rect(0, 0, 90, 40))
	var places, colors []int
	for i := range 90 * 40 {
		stripe := i % 90 / 30
		img.Set(i%90, i/90, []color.RGBA{{200, 30, 30, 255}, {30, 30, 200, 255}}[stripe%2])
		places, colors = append(places, stripe), append(colors, stripe%2)
	}
	s.write("flag.png", encoded(t, img))
	s.fiedler("segment", "flag.png", "--labels", "colors.csv")
	s.fiedler("segment", "flag.png", "--labels", "places.csv", "--position", "1", "--name", "places")
	for name, want := range map[string][]int{"colors.csv": colors, "places.csv": places} {
		if got := spectral.AdjustedRand(want, s.matrix(name)); got < 0.999 {
			t.Errorf("%s: ARI %v", name, got)
		}
	}
}

func TestUnreadableImageIsNamedAndFailsNoOther(t *testing.T) {
	t.Parallel()
	s := newSession(t, testenv.Database(t))
	s.writeFlowers("flowers", 0, 18)
	s.write("flowers/poppy/cut.png", s.read("flowers/poppy/0.png")[:500])
	s.write("flowers/poppy/._0.png", "a twin that macOS leaves")
	s.write("flowers/notes.txt", "not an image")
	cmd := s.command("fiedler", "cluster", "flowers", "--max-k", "3", "--output", "out.csv")
	check(t, cmd.Run())
	for _, name := range []string{"cut.png", "notes.txt"} {
		if !strings.Contains(fmt.Sprint(cmd.Stderr), name) {
			t.Errorf("%s is not named in:\n%s", name, cmd.Stderr)
		}
	}
	lines := slices.Collect(strings.Lines(s.read("out.csv")))
	cut := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "poppy/cut.png,,,,") })
	if len(lines) != 20 || cut < 0 || !strings.Contains(lines[cut], "damaged") {
		t.Fatalf("want 18 images and a damaged one, got:\n%s", lines)
	}
	if got := folderAgreement(t, strings.Join(slices.Delete(lines, cut, cut+1), "")); got != 1 {
		t.Errorf("ARI %v", got)
	}

	// The same files, whole in a bytea column, get the clusters of their shrunken copies.
	script := "CREATE TABLE photos (file text PRIMARY KEY, photo bytea);"
	for _, file := range []string{"poppy/0.png", "sunflower/1.png", "cornflower/2.png"} {
		script += fmt.Sprintf(`INSERT INTO photos VALUES ('%s', '\x%x');`, file, s.read(filepath.Join("flowers", file)))
	}
	cmd = s.command("fiedler", "sql")
	cmd.Stdin = strings.NewReader(script + "CREATE TABLE renamed AS SELECT file, photo AS image FROM photos")
	check(t, cmd.Run())
	s.fiedler("classify", "flowers", "--table", "renamed", "--into", "renamed")
	same := s.fiedler("sql", "--csv", "SELECT count(*) FROM fiedler_results.renamed JOIN fiedler_results.flowers USING (file, cluster)")
	if strings.Fields(same)[1] != "3" {
		t.Errorf("rows with the same cluster: %s", same)
	}
	if got := folderAgreement(t, s.fiedler("cluster", "--table", "photos", "-k", "3", "--output", "-")); got != 1 {
		t.Errorf("bytea column: ARI %v", got)
	}
	s.writeFlowers("new", 20, 6)
	if got := folderAgreement(t, s.fiedler("classify", "photos", "new", "--output", "-")); got != 1 {
		t.Errorf("a folder, by the model of a bytea column: ARI %v", got)
	}
}

func TestTrousersSneakersAndBags(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat(datasets.FashionFolder); err != nil {
		t.Skip("Fashion-MNIST is not installed (Debian's dataset-fashion-mnist)")
	}
	s := newSession(t, testenv.Database(t))
	set, err := datasets.Fashion(datasets.FashionFolder)
	check(t, err)
	seen := map[int]int{}
	for i, class := range set.References[0] {
		name := map[int]string{2: "trouser", 8: "sneaker", 9: "bag"}[class]
		if seen[class]++; name == "" || seen[class] > 200 {
			continue
		}
		img := image.NewGray(image.Rect(0, 0, 28, 28))
		for j, value := range set.Data.RawRowView(i) {
			img.Pix[j] = uint8(value)
		}
		s.write(fmt.Sprintf("%s/%s/%d.png", []string{"first", "unseen"}[(seen[class]-1)/100], name, i), encoded(t, img))
	}
	for _, command := range []string{"cluster first -k 3", "classify first unseen"} {
		if got := folderAgreement(t, s.fiedler(strings.Fields(command+" --output -")...)); got < 0.8 {
			t.Errorf("%s: ARI %.3f", command, got)
		}
	}
}
