#!/bin/sh
# Installs the peers of the benchmarks in the folder given, unless they are there.
set -eu
folder=${1:?usage: bench/python.sh FOLDER}
case $folder in /*) ;; *) folder=$PWD/$folder ;; esac

if "$folder/bin/python" -c 'import faiss, igraph, psycopg, pyamg, sklearn' 2>/dev/null; then
	exit 0
elif command -v micromamba >/dev/null; then
	micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
		scikit-learn pyamg psycopg psycopg-c python-igraph 'faiss=*=*cpu*' 'libfaiss=*=cpu_openblas*'
else
	python3 -m venv "$folder"
	"$folder/bin/pip" install --quiet scikit-learn pyamg igraph faiss-cpu 'psycopg[binary]'
fi
