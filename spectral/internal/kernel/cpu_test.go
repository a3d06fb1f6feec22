package kernel

import (
	"runtime"
	"testing"
)

// eachLevel runs test once for each level that this CPU has. The test must not be parallel.
func eachLevel(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	defer func() { active = detect() }()
	names := append([]string{"portable"}, map[string][]string{"amd64": {"avx2", "avx512"}, "arm64": {"neon"}}[runtime.GOARCH]...)
	for active = portable; active <= detect(); active++ {
		t.Run(names[active], test)
	}
}
