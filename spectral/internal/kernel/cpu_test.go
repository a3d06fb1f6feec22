package kernel

import "testing"

// eachLevel runs test once for each level that this CPU has. The test must not be parallel.
func eachLevel(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	defer func() { active = detect() }()
	for active = portable; active <= detect(); active++ {
		t.Run([]string{"portable", "avx2", "avx512"}[active], test)
	}
}
