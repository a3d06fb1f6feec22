"""Writes the Parquet files beside it with pyarrow, for the tests to read."""
import datetime as dt
import pathlib
import uuid
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

here = pathlib.Path(__file__).parent
noon = dt.datetime(2024, 1, 31, 12, 30, 15)
types = pa.table({
    "small": pa.array([-1, None, 3], pa.int8()),
    "unsigned": pa.array([4_000_000_000, 0, 1], pa.uint32()),
    "single": pa.array([0.1, None, 2], pa.float32()),
    "half": pa.array(np.array([0.5, 1, 2], np.float16)),
    "double": [1.234, float("nan"), -2.5],
    "price": pa.array([Decimal("-12.50"), Decimal("0.05"), None], pa.decimal128(20, 2)),
    "ok": [True, False, None],
    "day": [dt.date(1969, 7, 20), None, noon.date()],
    "at": pa.array([noon, None, noon], pa.timestamp("ns")),
    "zoned": pa.array([noon, noon, None], pa.timestamp("ms", "Europe/Paris")),
    "clock": [noon.time(), None, dt.time(0, 0, 1)],
    "kind": pa.array(["Zoë", None, "Zoë"]).dictionary_encode(),
    "code": ["12", "13", "x"],
    "uuid": pa.array([uuid.UUID(int=1).bytes, None, None], pa.uuid()),
    "vector": pa.array([[1, 2], [3, 4], [5, 0.5]], pa.list_(pa.float32(), 2)),
    "list": [[1, None], [], None],
    "tags": [["a", "b c"], [], None],
    "nested": [{"x": 1, "y": {"z": [[1], [2, 3]]}}, None, {"x": 2, "y": None}],
})
pq.write_table(types, here / "types.parquet", row_group_size=2, store_schema=False, write_statistics=False)

plain = pa.table({"x": [1.5, None] * 50, "at": [noon] * 100})
for name, options in {
    "zstd": {"compression": "zstd", "data_page_version": "2.0", "write_page_checksum": True},
    "gzip": {"compression": "gzip", "use_dictionary": False},
    "brotli": {"compression": "brotli"},
    "lz4": {"compression": "lz4", "use_dictionary": False},
    "spark": {"compression": "none", "use_deprecated_int96_timestamps": True},
}.items():
    pq.write_table(plain, here / f"{name}.parquet", store_schema=False, **options)

long_text = pa.DictionaryArray.from_arrays(np.zeros(1000, np.int32), ["x" * 1_000_000])
pq.write_table(pa.table({"text": long_text}), here / "long_texts.parquet", compression="zstd", store_schema=False, write_statistics=False)
pq.write_table(pa.table({"x": pa.chunked_array([pa.nulls(10_000_000, pa.int8())] * 20)}), here / "many_rows.parquet",
               row_group_size=60_000_000, max_rows_per_page=60_000_000, store_schema=False)
