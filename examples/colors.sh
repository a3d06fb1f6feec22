#!/bin/sh
# Seventy random colours: fit a model, then gather the colours with it.
# The report shows each cluster as swatches.
set -eu

fiedler cluster colors.csv --output colors-fitted.csv --report colors.html
fiedler classify colors colors.csv --output colors-gathered.csv
sort -t, -k2,2n colors-gathered.csv | cut -d, -f1,2
