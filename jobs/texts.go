package jobs

import (
	"cmp"
	"context"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/internal/seq"
	"github.com/fiedlerdb/fiedler/internal/table"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
	"github.com/fiedlerdb/fiedler/jobs/internal/profile"
	"github.com/fiedlerdb/fiedler/jobs/internal/words"
	"github.com/fiedlerdb/fiedler/spectral"
)

// The texts that profiles are told from: how many for each cluster and in all, and how much of each.
const (
	clusterTexts = 500
	allTexts     = 20_000
	textBytes    = 4 << 10
)

// gatherTexts gives some texts of each cluster: those of the plan's columns of
// words or, for embeddings, of the text that they were presumably made from.
func (c *clustering) gatherTexts(ctx context.Context, p *prepared, result *spectral.Result) ([]*profile.Texts, error) {
	plan := c.model.Features
	var rows []int
	sizes := make([]int, result.K+1)
	for row, label := range result.Labels[:p.Batch.Rows] {
		if label > 0 && !result.Outlier[row] && sizes[label] < min(clusterTexts, allTexts/result.K) {
			rows = append(rows, row)
			sizes[label]++
		}
	}
	labels := seq.Pick(result.Labels, rows)
	var all []*profile.Texts
	embedded := false
	for j, column := range plan.Columns {
		if column.Topics != nil {
			batch := p.Batch.Take(rows)
			all = append(all, &profile.Texts{Column: column.Source.Name, Alone: plan.OnlyWords(), Texts: plan.Texts(j, batch), Labels: labels, Keys: batch.Keys})
		}
		embedded = embedded || column.Type == feature.Embedding || column.Form() == encode.Vector && column.Length > encode.ShortArray
	}
	if all != nil || !embedded {
		return all, nil
	}
	texts := &profile.Texts{Alone: len(plan.Columns) == 1, Labels: labels, Keys: p.Batch.Keys.Take(rows)}
	if err := c.readCaptions(ctx, texts); err != nil || texts.Texts == nil {
		return nil, err
	}
	return []*profile.Texts{texts}, nil
}

// readCaptions fills in the texts with some keys from the source's wordiest column of free text, if it has one.
func (c *clustering) readCaptions(ctx context.Context, texts *profile.Texts) error {
	scan := Scan{Key: c.key.names()}
	for _, column := range c.Source.Schema().Columns {
		if column.Kind == table.Text && !column.Enum && !feature.IsID(column) && !slices.Contains(c.Options.Exclude, column.Name) {
			scan.Columns = append(scan.Columns, column.Name)
		}
	}
	if scan.Columns == nil {
		return nil
	}
	places := make(map[string]int, len(texts.Labels))
	for i := range texts.Labels {
		places[string(texts.Keys.At(i))] = i
	}
	columns, bytes := make([][][]byte, len(scan.Columns)), make([]int, len(scan.Columns))
	for j := range columns {
		columns[j] = make([][]byte, len(texts.Labels))
	}
	err := c.Source.Scan(ctx, scan, func(b *table.Batch) error {
		for row := range b.Rows {
			i, wanted := places[string(b.Keys.At(row))]
			for j := 0; wanted && j < len(columns); j++ {
				text := words.Plain(b.Columns[j].Blobs.At(row))
				columns[j][i] = slices.Clone(text[:min(len(text), textBytes)])
				bytes[j] += len(columns[j][i])
			}
		}
		return ctx.Err()
	})
	wordiest := seq.UpTo[int](len(columns))
	slices.SortStableFunc(wordiest, func(a, b int) int { return cmp.Compare(bytes[b], bytes[a]) })
	if i := slices.IndexFunc(wordiest, func(j int) bool { return words.IsProse(columns[j]) }); i >= 0 {
		texts.Column, texts.Texts = scan.Columns[wordiest[i]], columns[wordiest[i]]
	}
	return err
}

// tell adds what the texts say to the profiles of the model's clusters.
func (c *clustering) tell(ctx context.Context, profiles []profile.Profile, sizes []int64) error {
	for _, texts := range c.texts {
		err := texts.Tell(profiles, sizes, func(keys table.Blobs) ([]string, error) { return c.Source.KeyTexts(ctx, c.key.names(), keys) })
		if err != nil {
			return err
		}
	}
	return nil
}
