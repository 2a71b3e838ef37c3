"""One R worker, and the only import of rpy2. The engine's Python runs it as ``worker.py R_SOURCE_FOLDER``.

It starts in a scratch folder of its own, answers requests from standard input, and ends when that closes.
"""

from __future__ import annotations

import os
import platform
import queue
import runpy
import shutil
import sys
import threading
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import IO, Any

import numpy as np

wire = runpy.run_path(str(Path(__file__).with_name("wire.py")))


def listen(stream: IO[bytes], requests: queue.SimpleQueue[Any], scratch: Path) -> None:
    """R's C code ignores signals but not this thread, so a worker never outlives its parent."""
    try:
        while True:
            requests.put(wire["receive"](stream))
    finally:
        os.chdir(scratch.anchor)  # Windows cannot remove the current folder
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)


class R:
    """Embedded R with the project's functions loaded."""

    def __init__(self, sources: Path) -> None:
        if sys.platform == "win32":  # Python does not look along the PATH for the libraries that R.dll needs
            for folder in map(Path, os.get_exec_path()):
                if folder.is_absolute() and folder.is_dir():
                    os.add_dll_directory(str(folder))
        # rpy2 starts R twice just to ask for its variables, and attaching packages is most of a start.
        os.environ["R_DEFAULT_PACKAGES"] = "utils"
        os.environ["R_ENABLE_JIT"] = "0"  # The packages come compiled, and compiling our short functions never pays.
        from rpy2 import rinterface

        self.ri = rinterface
        rinterface.embedded.set_initoptions(("rfbridge", "--vanilla", "--quiet", "--no-echo"))
        rinterface.initr(interactive=False)
        rinterface.evalr("library(stats)")
        for source in sorted(sources.glob("*.R")):
            rinterface.evalr(source.read_text(encoding="utf-8"))
        self.run_task = rinterface.globalenv["run_task"]
        self.set_dim = rinterface.baseenv["dim<-"]

    def call(self, function: str, arguments: dict[str, Any]) -> Any:
        return self.from_r(self.run_task(function, self.to_r(arguments)))

    def to_r(self, value: Any) -> Any:
        ri = self.ri
        if value is None:
            return ri.NULL
        if isinstance(value, str):
            return ri.StrSexpVector([value])
        if isinstance(value, list):
            return ri.ListSexpVector([self.to_r(item) for item in value])
        if isinstance(value, dict):
            items = self.to_r(list(value.values()))
            items.names = ri.StrSexpVector(list(value))
            return items
        array = np.asarray(value)
        flat = array.ravel(order="F")  # from_memoryview silently cuts a 2-D array short
        if array.dtype.kind == "b":
            vector = ri.BoolSexpVector(flat.tolist())
        elif array.dtype.kind in "iu":
            vector = ri.IntSexpVector.from_memoryview(flat.astype(np.intc).data)
        else:
            vector = ri.FloatSexpVector.from_memoryview(flat.astype(float).data)
        return self.set_dim(vector, ri.IntSexpVector(array.shape)) if array.ndim > 1 else vector

    def from_r(self, value: Any) -> Any:
        ri = self.ri
        if value is ri.NULL or value.typeof == ri.RTYPES.NILSXP:
            return None
        if value.typeof == ri.RTYPES.VECSXP:
            items = [self.from_r(item) for item in value]
            names = self.from_r(value.names)
            return items if names is None else dict(zip(names, items, strict=True))
        if value.typeof == ri.RTYPES.STRSXP:
            return [str(item) for item in value]
        return np.array(value.memoryview()) if len(value) else np.empty(0)


def rpy2_version() -> str:
    try:
        return version("rpy2")
    except PackageNotFoundError:  # The Windows engine has only the part that is imported here.
        return version("rpy2-rinterface")


def main() -> None:
    incoming, replies = wire["take_standard_streams"]()
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=listen, args=(incoming, requests, Path.cwd()), daemon=True).start()
    r = R(Path(sys.argv[1]))
    hello = r.call("engine_versions", {})
    if hello["error"]:
        sys.exit(hello["error"][0])
    versions = {name: found[0] for name, found in hello["value"].items()}
    wire["send"](replies, versions | {"rpy2": rpy2_version(), "platform": f"{sys.platform}-{platform.machine()}"})
    try:
        request = requests.get(timeout=0.05)
    except queue.Empty:  # The parent is still reading its inputs, so there is time to load the packages.
        r.call("load_forest_packages", {})
        request = requests.get()
    while True:
        wire["send"](replies, r.call(**request))
        request = requests.get()


if __name__ == "__main__":
    main()
