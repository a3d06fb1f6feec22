#!/bin/sh
# Another distance: six points in at most two clusters, then four hazy clouds.
set -eu

printf '%s\n' x,y 2,3 5,10 4,5 2,2 5,5 6,4 >six.csv
fiedler cluster six.csv --max-k 2 --distance manhattan --output six-manhattan.csv
fiedler cluster blobs.csv --exclude truth --distance manhattan --output blobs-manhattan.csv --report blobs.html
