// Bench measures Fiedler's speed and quality beside its peers. See docs/benchmarks.md.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/fiedlerdb/fiedler/internal/datasets"
)

// settings are the flags that all commands share.
type settings struct {
	data, fashion, python string
	seed                  uint64
	only                  *regexp.Regexp
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := newRootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func newRootCommand() *cobra.Command {
	var s settings
	var only string
	root := &cobra.Command{
		Use:          "bench",
		Short:        "Measure Fiedler beside its peers",
		SilenceUsage: true,
		PersistentPreRunE: func(*cobra.Command, []string) (err error) {
			s.only, err = regexp.Compile(only)
			return err
		},
	}
	flags := root.PersistentFlags()
	flags.StringVar(&s.data, "data", "../shared/data", "folder that holds suite/, real/ and large/")
	flags.StringVar(&s.fashion, "fashion", datasets.FashionFolder, "folder of Fashion-MNIST's four .gz files")
	flags.StringVar(&s.python, "python", "", "a Python with the packages of bench/python.sh; without it, Fiedler runs alone")
	flags.StringVar(&only, "only", "", "run the sets whose names match this regular expression")
	root.AddCommand(newFitCommand(&s), newKMeansCommand(&s), newTablesCommand(&s), newScaleCommand(&s), newCornersCommand(&s), newWideCommand(&s), newQualityCommand(&s), newFitOnceCommand(), newWatchCommand())
	return root
}

func notice(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
