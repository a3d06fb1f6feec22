package main

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the linker in a release.
var version string

func releaseVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

func newVersionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  fiedler version --json",
		Args:    arguments(),
		RunE: func(*cobra.Command, []string) error {
			release, platform := releaseVersion(), runtime.GOOS+"/"+runtime.GOARCH
			return a.done(fields{"version": release, "go": runtime.Version(), "platform": platform},
				"fiedler %s (%s, %s)", release, runtime.Version(), platform)
		},
	}
}
