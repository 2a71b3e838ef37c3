"""Plain values and arrays as bytes, for the pipe to a worker and for the journal. Decoding executes nothing.

The engine's own Python loads this file too, so it imports nothing from rfbridge.
"""

from __future__ import annotations

import json
import math
import os
from typing import IO, Any

import numpy as np

_LENGTH = 8
_ARRAY = "$array"


def encode(value: Any) -> bytes:
    """Encode what JSON can hold, with NumPy arrays anywhere inside."""
    buffers: list[bytes] = []

    def array(item: Any) -> Any:
        if isinstance(item, np.generic):
            return item.item()
        if not isinstance(item, np.ndarray) or item.dtype.kind not in "biuf":
            raise TypeError(f"R cannot be sent {item!r}")
        buffers.append(item.tobytes(order="F"))
        return {_ARRAY: [item.dtype.str, item.shape]}

    header = json.dumps(value, default=array).encode()
    return b"".join([len(header).to_bytes(_LENGTH, "little"), header, *buffers])


def decode(data: bytes) -> Any:
    position = _LENGTH + int.from_bytes(data[:_LENGTH], "little")

    def array(item: dict[str, Any]) -> Any:
        nonlocal position
        if _ARRAY not in item:
            return item
        dtype, shape = item[_ARRAY]
        flat = np.frombuffer(data, dtype, math.prod(shape), position)
        position += flat.nbytes
        return flat.copy().reshape(shape, order="F")

    return json.loads(data[_LENGTH:position], object_hook=array)


def take_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """A child's pipes from and to its parent, moved to where no library reads or prints.

    On Windows, loading a library can also hang while a thread waits on standard input.
    """
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return pipes


def send(stream: IO[bytes], value: Any) -> None:
    data = encode(value)
    stream.write(len(data).to_bytes(_LENGTH, "little"))
    stream.write(data)
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    """The next value, or EOFError once the other side has gone."""
    prefix = stream.read(_LENGTH)
    size = int.from_bytes(prefix, "little")
    if len(prefix) < _LENGTH or len(data := stream.read(size)) < size:
        raise EOFError
    return decode(data)
