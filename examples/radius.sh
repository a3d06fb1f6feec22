#!/bin/sh
# Two facing arcs under four radii. A small radius follows each arc; a large one
# reaches across the gap. Without a radius, Fiedler builds its own graph.
set -eu

for radius in 0.05 0.1 0.2 0.4; do
  fiedler cluster arcs.csv --name "arcs_${radius#0.}" --exclude truth --radius "$radius" \
    --output "arcs-$radius.csv" --report "arcs-$radius.html"
done
fiedler cluster arcs.csv --exclude truth --output arcs-auto.csv
