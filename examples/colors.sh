#!/bin/sh
# Seventy random colours: fit a model, then gather the colours with it.
# Random colours have no gaps between them, so k is given. The report shows
# each cluster as swatches.
set -eu

fiedler cluster colors.csv -k 6 --output colors-fitted.csv --report colors.html
fiedler classify colors colors.csv --output colors-gathered.csv
sort -t, -k2,2n colors-gathered.csv | cut -d, -f1,2
