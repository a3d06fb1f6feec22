package jobs

import "github.com/fiedlerdb/fiedler/jobs/spec"

// Kind is [spec.Kind].
type Kind = spec.Kind

// Input is [spec.Input].
type Input = spec.Input

// The kinds of job.
const (
	KindCluster  = spec.KindCluster
	KindClassify = spec.KindClassify
)

// The functions of package spec.
var (
	IsRefusal            = spec.IsRefusal
	ParseClusterOptions  = spec.ParseClusterOptions
	ParseClassifyOptions = spec.ParseClassifyOptions
)

// Refuse is [spec.Refuse].
func Refuse(format string, args ...any) error { return spec.Refuse(format, args...) }
