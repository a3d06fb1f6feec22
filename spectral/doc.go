// Package spectral finds clusters of any shape by the eigenvectors of a
// similarity graph.
//
// Start with [Fit], which takes a gonum matrix and needs no options: it chooses
// the graph and the number of clusters. [FitItems] takes any items with your
// own distance, and [FitGraph] takes similarities. The [Model] in the result
// classifies new rows and can be marshalled.
//
// Data that does not fit in memory goes through the steps that Fit itself is
// made of: a [Picker] chooses a weighted sample, [FitSample] fits it,
// [Model.ClassifyRows] labels every batch, and [Strays] gathers the rows that
// the sample missed for one more fit.
//
// The same rows, options and seed give the same labels on a given build and
// processor, whatever the order of the rows and the number of threads. The
// package does no I/O. Its functions leave their input unchanged, may be called
// concurrently, stop when their context ends and return a panic as an error.
package spectral
