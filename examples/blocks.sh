#!/bin/sh
# A similarity matrix of two blocks has two eigenvalues above zero. With noise
# added, two still stand out.
set -eu

fiedler cluster blocks.csv --input matrix --output blocks-labels.csv --json >blocks.json
fiedler models show blocks
fiedler cluster noisy-blocks.csv --name noisy_blocks --input matrix \
  --output noisy-blocks-labels.csv --report noisy-blocks.html
