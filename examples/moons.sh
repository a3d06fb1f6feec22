#!/bin/sh
# Two interlocking moons: fit on 2,000 points, classify 2,000 others.
set -eu

fiedler cluster moons-train.csv --name moons --max-k 2 --exclude truth --report moons.html
fiedler classify moons moons-test.csv --output moons-classified.csv
