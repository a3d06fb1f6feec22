#!/bin/sh
# Iris measurements, three neighbours each. In the report, choose 3-D and three
# of the columns; the similarity matrix shows two of the species overlapping.
set -eu

fiedler cluster "$(dirname "$0")/data/iris.csv" -k 3 --exclude label --method knn --neighbors 3 \
  --output iris-labels.csv --report iris.html
