#!/bin/sh
# Two spirals. k-means cuts across both; a graph of near neighbours follows each.
set -eu

fiedler cluster spirals.csv -k 2 --exclude truth --output spirals-auto.csv --report spirals.html
fiedler cluster spirals.csv -k 2 --exclude truth --name spirals_kmeans --method kmeans --output spirals-kmeans.csv

# The textbook graphs: three neighbours each, a Gaussian whose radius is searched
# for, and every pair that is similar enough. See the last one's network.
fiedler cluster spirals.csv -k 2 --exclude truth --name spirals_knn \
  --method knn --neighbors 3 --output spirals-knn.csv
fiedler cluster spirals.csv -k 2 --exclude truth --name spirals_gaussian \
  --method gaussian --output spirals-gaussian.csv
fiedler cluster spirals.csv -k 2 --exclude truth --name spirals_threshold \
  --method threshold --radius 0.25 --min-similarity 0.5 --output spirals-threshold.csv --report spirals-threshold.html
