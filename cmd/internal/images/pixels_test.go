package images

import (
	"fmt"
	"image"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/picture"
	"github.com/fiedlerdb/fiedler/storage"
)

func TestASampleOfALargePictureIsRestoredWithoutHoles(t *testing.T) {
	var stored []storage.Label
	for _, p := range picture.Pick(image.NewRGBA(image.Rect(0, 0, 1200, 800))) {
		stored = append(stored, storage.Label{Key: fmt.Sprintf("(%d,%d)", p.X, p.Y), Cluster: 1 + p.Y/400})
	}
	labels, ok := Restore(stored)
	if sizes := labels.Sizes(); !ok || labels.Width != 300 || len(labels.Clusters) != 300*200 || sizes[0] > 10 || sizes[2] < 29_990 {
		t.Errorf("got %d cells, %d wide, with the sizes %v", len(labels.Clusters), labels.Width, sizes)
	}
	for _, key := range []string{"7", "(-1,2)", "(1.5,2)"} {
		if _, ok := Restore([]storage.Label{{Key: key, Cluster: 1}}); ok {
			t.Errorf("%s was taken for a pixel", key)
		}
	}
}
