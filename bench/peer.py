"""What a user of scikit-learn would write, for bench to time beside Fiedler."""

import json
import os
import statistics
import sys
import time
from importlib.metadata import version

import numpy as np
import pyamg  # noqa: F401  Otherwise the first fit would pay for the import.
from sklearn.cluster import KMeans, SpectralClustering

COPY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
COPY_TRAILER = b"\xff\xff"


def cluster(points, k, solver):
    return 1 + SpectralClustering(
        n_clusters=int(k),
        affinity="nearest_neighbors",
        n_neighbors=10,
        eigen_solver=solver,
        assign_labels="cluster_qr",
        n_jobs=os.cpu_count(),
        random_state=0,
    ).fit_predict(points)


def prepare(solver, points, k):
    """Returns a function of a seed that labels the rows. What comes before it is not timed."""
    if solver == "leiden":
        import igraph

        graph = igraph.Graph(edges=points.astype(int)).simplify()
        return lambda _: 1 + np.array(graph.community_leiden("modularity").membership)
    if solver == "faiss":
        import faiss

        points = points.astype(np.float32)

        def run(seed):
            means = faiss.Kmeans(points.shape[1], k, seed=seed)
            means.train(points)
            return 1 + means.assign(points)[1]

        return run
    if solver == "kmeans":
        if points.shape[1] > 100:  # As a real[] holds them.
            points = points.astype(np.float32)
        return lambda seed: 1 + KMeans(k, n_init=1, random_state=seed).fit_predict(points)
    return lambda _: cluster(points, k, solver)


def fit(solver, path, rows, columns, k, repeats, budget):
    run = prepare(solver, np.fromfile(path).reshape(int(rows), int(columns)), int(k))
    seconds = []
    while len(seconds) < int(repeats) and sum(seconds) < float(budget):
        start = time.perf_counter()
        labels = run(len(seconds))
        seconds.append(time.perf_counter() - start)
    print(json.dumps({"seconds": statistics.median_low(seconds), "labels": labels.tolist()}))


def read(cursor, source, columns, is_array):
    """Returns ids and points. Rows of a binary COPY have one size, so NumPy decodes them at once."""
    layout = [("fields", ">i2"), ("id_size", ">i4"), ("id", ">i8")]
    if is_array:
        layout.append(("array_header", ">i4", 6))
    layout.append(("cells", [("size", ">i4"), ("value", ">f4" if is_array else ">f8")], columns))
    stream = bytearray()
    with cursor.copy(f"COPY {source} TO STDOUT (FORMAT binary)") as copy:
        for block in copy:
            stream += block
    rows = np.frombuffer(memoryview(stream)[len(COPY_HEADER) : -len(COPY_TRAILER)], layout)
    return rows["id"].astype(np.int64), rows["cells"]["value"].astype(np.float32 if is_array else np.float64)


def write(cursor, target, ids, labels):
    rows = np.empty(len(ids), [("fields", ">i2"), ("id_size", ">i4"), ("id", ">i8"), ("size", ">i4"), ("label", ">i4")])
    rows["fields"], rows["id_size"], rows["id"], rows["size"], rows["label"] = 2, 8, ids, 4, labels
    cursor.execute(f"CREATE TABLE {target} (id bigint, cluster integer)")
    with cursor.copy(f"COPY {target} FROM STDIN (FORMAT binary)") as copy:
        copy.write(COPY_HEADER + rows.tobytes() + COPY_TRAILER)
    cursor.execute(f"ALTER TABLE {target} ADD PRIMARY KEY (id)")


def table(solver, url, source, target, columns, is_array, k):
    import psycopg  # Here, so that it does not count in the memory of a plain fit.

    start = time.perf_counter()
    with psycopg.connect(url) as connection, connection.cursor() as cursor:
        ids, points = read(cursor, source, int(columns), is_array == "true")
        write(cursor, target, ids, cluster(points, k, solver))
    print(json.dumps({"seconds": time.perf_counter() - start}))


def texts(url, source, target, k):
    import psycopg
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize

    start = time.perf_counter()
    with psycopg.connect(url) as connection, connection.cursor() as cursor:
        ids, bodies = zip(*cursor.execute(f"SELECT id, body FROM {source}").fetchall())
        vectors = TfidfVectorizer(sublinear_tf=True, min_df=2, dtype=np.float32).fit_transform(bodies)
        points = normalize(TruncatedSVD(100, random_state=0).fit_transform(vectors), copy=False)
        write(cursor, target, ids, 1 + KMeans(int(k), n_init=1, random_state=0).fit_predict(points))
    print(json.dumps({"seconds": time.perf_counter() - start}))


def versions():
    print(", ".join(f"{name} {version(name)}" for name in ["scikit-learn", "scipy", "pyamg", "psycopg", "igraph"]))


{"fit": fit, "table": table, "texts": texts, "versions": versions}[sys.argv[1]](*sys.argv[2:])
