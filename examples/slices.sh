#!/bin/sh
# A CT slice into air, soft tissue and bone, then the next slice with the same model.
set -eu

fiedler segment slice-1.png --name tissue --output tissue-1.png --labels tissue-1.csv
fiedler classify tissue slice-2.png --output tissue-2.png
