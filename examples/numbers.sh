#!/bin/sh
# A handful of numbers: with k left open, with at most four clusters, and with
# a radius so small that most numbers have no neighbour.
set -eu

printf '%s\n' value 1 2 10 12 3 1 13 25 >numbers.csv
fiedler cluster numbers.csv --output numbers-open.csv
fiedler cluster numbers.csv --name numbers_up_to_4 --max-k 4 --output numbers-up-to-4.csv

printf '%s\n' value 1 2 10 12 3 1 13 25 100 >far-numbers.csv
fiedler cluster far-numbers.csv --radius 0.1 --output numbers-radius.csv
