package columns

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fiedlerdb/fiedler/internal/feature"
	"github.com/fiedlerdb/fiedler/jobs/internal/encode"
)

// notices says where a plan reads the chosen columns' values otherwise than as they stand.
func notices(chosen []*encode.Draft, plan *encode.Plan) (all []string) {
	const most, muchMissing = 8, 0.1
	coded, missing := map[float64][]string{}, 0.0
	for j, c := range chosen {
		all, missing = append(all, c.Notices...), missing+(1-c.Present)/float64(len(chosen))
		for _, code := range plan.Columns[j].Codes {
			coded[code] = append(coded[code], c.Source.Name)
		}
	}
	if len(all) > most {
		all = append(all[:most-1], fmt.Sprintf("There are %d more such notices.", len(all)-most+1))
	}
	for _, code := range slices.Sorted(maps.Keys(coded)) {
		all = append(all, fmt.Sprintf("%s is read as missing in %s, where it lies far outside the other values. To keep it, give the type number.",
			encode.FormatNumber(code), feature.List(coded[code])))
	}
	if missing >= muchMissing && len(chosen) > 1 {
		all = append(all, encode.FormatShare(missing)+" of the values are missing. They are filled in from like rows, at a cost in confidence.")
	}
	return all
}
