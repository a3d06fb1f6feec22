package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/jobs/spec"
)

const (
	refits = 20
	// lastOrders is how many days of orders follow the first night, which is also the last week.
	lastOrders = 29
)

var customerColumns = []string{"recency", "frequency", "spend"}

// printNights refits a shop's customers night after night, and week after week.
// An order is a customer's number, a day and an amount.
func printNights(ctx context.Context, out io.Writer, name string, orders [][]string) error {
	last, err := time.Parse(time.DateOnly, slices.MaxFunc(orders, func(a, b []string) int { return slices.Compare(a[1:2], b[1:2]) })[1])
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	turn, t := last.AddDate(0, 0, -lastOrders), table.NewWriter()
	t.AppendHeader(table.Row{name, "k found", "Held back", "Moved, mean", "most", "Least variance explained, over k-means'"})
	for _, k := range []int{businessK, 0} {
		for _, run := range []struct {
			name  string
			first time.Time
			days  int
		}{{"nights", turn, 1}, {"weeks", turn.AddDate(0, 0, -7*(refits-1)), 7}} {
			var options spec.ClusterOptions
			options.K = k
			var current *memoryVersion
			var moved, compact []float64
			var ks []int
			held := 0
			for refit := range refits {
				keys, records := customers(orders, run.first.AddDate(0, 0, refit*run.days))
				version, err := newMemoryTable(customerColumns, records, keys).cluster(ctx, options, current)
				if err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
				if version.HeldBack != "" {
					held++
				}
				if current != nil {
					moved = append(moved, movedShare(current, version))
				}
				compact = append(compact, compactness(analystRows(customerColumns, records, -1e9), version.labelsOf(keys)))
				current, ks = version, append(ks, version.K)
			}
			label := fmt.Sprintf("%d %s, k %s", refits, run.name, map[bool]string{true: "given", false: "chosen"}[k > 0])
			t.AppendRow(appendScores(table.Row{label, slices.Compact(ks), held}, "%.3f", []float64{stat.Mean(moved, nil), floats.Max(moved), floats.Min(compact)}))
		}
	}
	_, err = fmt.Fprint(out, t.RenderMarkdown(), "\n\n")
	return err
}

// customers gives each one's days since their last order, number of orders and total amount, before a day.
func customers(orders [][]string, day time.Time) (keys []int, records [][]string) {
	type totals struct{ recency, orders, spend float64 }
	all := map[int]totals{}
	for _, order := range orders {
		key, _ := strconv.Atoi(order[0])
		amount, _ := strconv.ParseFloat(order[2], 64)
		if on, _ := time.Parse(time.DateOnly, order[1]); on.Before(day) {
			c, age := all[key], day.Sub(on).Hours()/24
			if c.orders == 0 || age < c.recency {
				c.recency = age
			}
			all[key] = totals{c.recency, c.orders + 1, c.spend + amount}
		}
	}
	keys = slices.Sorted(maps.Keys(all))
	return keys, seq.Map(keys, func(key int) []string {
		return []string{fmt.Sprint(all[key].recency), fmt.Sprint(all[key].orders), fmt.Sprintf("%.2f", all[key].spend)}
	})
}

// movedShare is the share of a version's rows that have another id in the next.
func movedShare(before, after *memoryVersion) (share float64) {
	for key, id := range before.labels {
		if after.labels[key] != id {
			share += 1 / float64(len(before.labels))
		}
	}
	return share
}
