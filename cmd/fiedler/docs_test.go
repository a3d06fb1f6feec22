package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fiedlerdb/fiedler/internal/testenv"
	"github.com/fiedlerdb/fiedler/jobs/spec"
	"github.com/fiedlerdb/fiedler/storage"
)

// runnable matches a block of sh or sql, but not one marked "sh no-test".
var runnable = regexp.MustCompile("(?ms)^ *```(sh|sql)\n(.*?)^ *```")

// TestDocs runs each page's blocks in order, on a database of its own. The jobs
// that a block submits are run before the next, and must succeed.
func TestDocs(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))
	check(t, err)
	for _, path := range append(pages, filepath.Join(testenv.Root(), "README.md")) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			page, err := os.ReadFile(path)
			check(t, err)
			checkLinks(t, path, string(page))
			checkGo(t, string(page))
			if filepath.Base(path) != pipelinesPage {
				runBlocks(t, runnable.FindAllStringSubmatch(string(page), -1))
			}
		})
	}
}

func runBlocks(t *testing.T, blocks [][]string) {
	if len(blocks) == 0 {
		return
	}
	url := testenv.Database(t)
	if slices.ContainsFunc(blocks, func(block []string) bool { return strings.Contains(block[2], "CREATE ROLE") }) {
		url = testenv.StartPostgres(t).URL // Roles outlive a database.
	}
	s := newSession(t, url)
	for _, block := range blocks {
		language, text := block[1], block[2]
		command := s.command("sh", "-ec", text)
		if language == "sql" {
			command = s.command("fiedler", "sql", "--", text)
		}
		if err := command.Run(); err != nil {
			t.Fatalf("%v in\n%s\n%s", err, text, command.Stderr)
		}
		var queued []storage.JobRecord
		s.decode(&queued, "jobs", "--state", string(spec.Queued))
		for _, job := range slices.Backward(queued) {
			wait := s.command("fiedler", "jobs", "wait", fmt.Sprint(job.ID))
			if err := wait.Run(); err != nil && wait.ProcessState.ExitCode() != exitHeldBack {
				t.Fatalf("%v after\n%s\n%s", err, text, wait.Stderr)
			}
		}
	}
}

var goBlock = regexp.MustCompile("(?ms)^```go\n(.*?)^```")

// checkGo wants each block of Go to be part of an example, which the compiler checks.
func checkGo(t *testing.T, page string) {
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	var examples string
	for _, folder := range []string{"examples", "jobs/model", "storage/client"} {
		source, err := os.ReadFile(filepath.Join(testenv.Root(), folder, "example_test.go"))
		check(t, err)
		examples += words(string(source))
	}
	for _, block := range goBlock.FindAllStringSubmatch(page, -1) {
		if !strings.Contains(examples, words(block[1])) {
			t.Errorf("no example holds\n%s", block[1])
		}
	}
}

var (
	localLink = regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)`)
	anchorOf  = strings.NewReplacer(" ", "-", "'", "", "`", "", ",", "")
)

func checkLinks(t *testing.T, path, page string) {
	for _, link := range localLink.FindAllStringSubmatch(page, -1) {
		target, err := os.ReadFile(filepath.Join(filepath.Dir(path), cmp.Or(link[1], filepath.Base(path))))
		anchors := []string{""}
		for _, title := range heading.FindAllStringSubmatch(string(target), -1) {
			anchors = append(anchors, anchorOf.Replace(strings.ToLower(title[1])))
		}
		if err != nil || !slices.Contains(anchors, link[2]) {
			t.Errorf("the link %s is broken", link[0][1:])
		}
	}
}

func TestEveryCommandAndFlagIsDocumented(t *testing.T) {
	t.Parallel()
	reference, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "commands.md"))
	check(t, err)
	var visit func(command *cobra.Command)
	visit = func(command *cobra.Command) {
		if !strings.Contains(command.Example, command.CommandPath()) {
			t.Errorf("the help of %s has no example", command.CommandPath())
		}
		if !strings.Contains(string(reference), command.CommandPath()) {
			t.Errorf("commands.md lacks %s", command.CommandPath())
		}
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if !strings.Contains(string(reference), "-"+flag.Name) {
				t.Errorf("commands.md lacks --%s of %s", flag.Name, command.CommandPath())
			}
		})
		for _, sub := range command.Commands() {
			visit(sub)
		}
	}
	visit(newRootCommand(&app{}))
}
