"""Seven ways to turn an array into bytes, and to get the array back."""

import json
import pickle
from collections.abc import Callable
from typing import Any

import numpy as np

from bookkit.closes import Floats
from bookkit.frames import Bytes

Format = tuple[Callable[[Floats], Bytes], Callable[[Any], Floats]]


# ANCHOR: formats
def raw() -> Format:
    return np.ndarray.tobytes, np.frombuffer


def pickled() -> Format:
    return lambda closes: pickle.dumps(closes, protocol=5), pickle.loads


def message_pack() -> Format:
    import msgpack

    return (
        lambda closes: msgpack.packb(closes.tolist()),
        lambda data: np.array(msgpack.unpackb(data)),
    )


def standard_json() -> Format:
    return (
        lambda closes: json.dumps(closes.tolist()).encode(),
        lambda data: np.array(json.loads(str(data, "ascii"))),
    )


def fast_json() -> Format:
    import orjson

    return (
        lambda closes: orjson.dumps(closes, option=orjson.OPT_SERIALIZE_NUMPY),
        lambda data: np.array(orjson.loads(data)),
    )


# ANCHOR_END: formats


def arrow() -> Format:
    import pyarrow as pa

    def encode(closes: Floats) -> Bytes:
        batch, sink = pa.record_batch({"close": closes}), pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema) as stream:
            stream.write_batch(batch)
        return memoryview(sink.getvalue())

    def decode(data: Bytes) -> Floats:
        closes: Floats = pa.ipc.open_stream(data).read_next_batch()["close"].to_numpy()
        return closes

    return encode, decode


def protobuf() -> Format:
    from bookkit.protobuf import message_type

    series = message_type("Series", close="repeated double")
    return (
        lambda closes: series(close=closes.tolist()).SerializeToString(),
        lambda data: np.array(series.FromString(data).close),
    )


FORMATS = {
    "raw": raw,
    "pickle": pickled,
    "arrow": arrow,
    "protobuf": protobuf,
    "msgpack": message_pack,
    "json": standard_json,
    "orjson": fast_json,
}
