package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fiedlerdb/fiedler/internal/testenv"
)

func (s terminalSession) path(name string) string { return filepath.Join(s.dir, name) }

func (s terminalSession) read(name string) string {
	s.t.Helper()
	content, err := os.ReadFile(s.path(name))
	check(s.t, err)
	return string(content)
}

func (s terminalSession) write(name, content string) {
	s.t.Helper()
	check(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	check(s.t, os.WriteFile(s.path(name), []byte(content), 0o644))
}

func TestReportOfALargeSourceIsSampledAndSmall(t *testing.T) {
	t.Parallel()
	s := newSession(t, testenv.Database(t))
	var columns []string
	for i := range 60 {
		columns = append(columns, fmt.Sprintf("1000 * (random() + i %% 2) AS c%d", i))
	}
	s.fiedler("sql", "CREATE TABLE wide AS SELECT repeat(md5(i::text), 8) AS id, "+strings.Join(columns, ", ")+" FROM generate_series(1, 8000) i")
	s.fiedler("cluster", "--table", "wide", "--key", "id", "-k", "2", "--method", "kmeans")
	s.fiedler("sql", "DROP TABLE wide")
	page := s.fiedler("report", "wide", "--output", "-")
	if len(page) > 5e6 || !strings.Contains(page, "rows out of 8,000") {
		t.Errorf("the page has %d bytes, and must say that it shows a sample", len(page))
	}
}
