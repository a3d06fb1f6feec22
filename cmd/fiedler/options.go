package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fiedlerdb/fiedler/internal/suggest"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

// positive is a flag's value that refuses zero, which in the options means "not given".
type positive[T int | float64] struct{ value *T }

func (p positive[T]) Type() string   { return "number" }
func (p positive[T]) String() string { return strconv.FormatFloat(float64(*p.value), 'g', -1, 64) }

func (p positive[T]) Set(text string) error {
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || !(number > 0):
		return errors.New("give a number above 0, or leave the flag out")
	case float64(T(number)) != number:
		return errors.New("give a whole number")
	}
	*p.value = T(number)
	return nil
}

// addCount adds the flags that say how many clusters to find.
func addCount(cmd *cobra.Command, o *spec.ClusterOptions) {
	cmd.Flags().VarP(positive[int]{&o.K}, "k", "k", "find exactly `N` clusters (default: choose)")
	cmd.Flags().Var(positive[int]{&o.MinK}, "min-k", "choose at least `N` clusters")
	cmd.Flags().Var(positive[int]{&o.MaxK}, "max-k", "choose among up to `N` clusters")
}

// clusterFlags holds the options of a cluster job.
type clusterFlags struct {
	weights map[string]string
	options spec.ClusterOptions
}

func (c *clusterFlags) add(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &c.options
	addCount(cmd, o)
	addWhere(cmd, &o.Where)
	flags.StringVar(&o.Within, "within", "", "read only the rows of another model's cluster: `MODEL:CLUSTER`, by id or name")
	flags.StringSliceVar(&o.Key, "key", nil, "`COLUMNS` that identify a row (default: the primary key, or an id)")
	flags.StringSliceVar(&o.Columns, "columns", nil, "use only these `COLUMNS`")
	flags.StringSliceVar(&o.Exclude, "exclude", nil, "leave these `COLUMNS` out")
	flags.StringToStringVar(&o.Types, "types", nil, "`COLUMN=TYPE`,...: "+strings.Join(spec.ColumnTypes(), ", "))
	flags.StringToStringVar(&c.weights, "weights", nil, "`COLUMN=WEIGHT`,...: how much a column counts; 1 is ordinary")
	flags.Lookup("types").DefValue, flags.Lookup("weights").DefValue = "", "" // Help would show "[]".
	addChoice(cmd, &o.Scale, "scale", "how to make units comparable", "auto", "none", "standard")
	addChoice(cmd, &o.Distance, "distance", "how to compare rows",
		"euclidean", "manhattan", "chebyshev", "cosine", "correlation", "hamming", "jaccard", "haversine", "edit")
	addChoice(cmd, &o.Method, "method", "how to find the clusters", "auto", "gaussian", "knn", "threshold", "kmeans")
	addChoice(cmd, &o.Laplacian, "laplacian", "override the method's eigenproblem", "unnormalized", "symmetric", "random-walk")
	flags.Var(positive[int]{&o.Neighbors}, "neighbors", "link each row to `N` others (auto, knn)")
	flags.Var(positive[float64]{&o.Radius}, "radius", "`WIDTH` of the similarity, in the source's units (gaussian, knn, threshold)")
	flags.Var(positive[float64]{&o.MinSimilarity}, "min-similarity", "drop links weaker than `S` (threshold)")
	addChoice(cmd, &o.Input, "input", "what the rows are", "features", "matrix", "edges", "bipartite")
	flags.BoolVar(&o.Exact, "exact", false, "put every row in the graph, not only representatives")
	flags.Uint64Var(&o.Seed, "seed", 0, "`N` seeds the random choices")
	addForce(cmd, &o.Force)
}

func addWhere(cmd *cobra.Command, where *string) {
	cmd.Flags().StringVar(where, "where", "", "read only the rows that meet a `CONDITION`, such as \"country = 'France'\"")
}

func addForce(cmd *cobra.Command, force *bool) {
	cmd.Flags().BoolVar(force, "force", false, "make the new version current even if the guard would hold it back")
}

// parse returns the options, validated.
func (c *clusterFlags) parse() (spec.ClusterOptions, error) {
	o := c.options
	o.Weights = map[string]float64{}
	for column, text := range c.weights {
		weight, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return o, usagef("the weight of column %q is %q: give a number, as in --weights income=2", column, text)
		}
		o.Weights[column] = weight
	}
	return o, usage(o.Validate())
}

// addChoice adds a flag that takes one of some words, and has the shell complete them.
func addChoice[T ~string](cmd *cobra.Command, value *T, name, purpose string, words ...string) {
	cmd.Flags().Var(word[T]{value, words}, name, purpose+": "+strings.Join(words, ", "))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

// word is a flag's value that is one of a list, in any capitals.
type word[T ~string] struct {
	value *T
	list  []string
}

func (w word[T]) Type() string   { return "WORD" }
func (w word[T]) String() string { return string(*w.value) }

func (w word[T]) Set(text string) error {
	if text = strings.ToLower(text); !slices.Contains(w.list, text) {
		return fmt.Errorf("it is unknown%s: use one of %s", suggest.Hint(text, w.list), strings.Join(w.list, ", "))
	}
	*w.value = T(text)
	return nil
}

// numberArgument reads the argument at a position, if it is there, as a whole number above zero.
func numberArgument(at int, name string, value *int) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) (err error) {
		if at >= len(args) {
			return nil
		}
		if *value, err = strconv.Atoi(args[at]); err != nil || *value < 1 {
			return fmt.Errorf("%s is %q: give its number", name, args[at])
		}
		return nil
	}
}
