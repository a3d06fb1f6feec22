#!/bin/sh
# Pictures of flowers, of mixed sizes, into at most three clusters; then new ones.
# The report shows each cluster as thumbnails.
set -eu

fiedler cluster flowers --max-k 3 --output flowers.csv --report flowers.html
fiedler classify flowers new-flowers --output new-flowers.csv
