"""Read expression from any supported file or object. A text file's content, not its name, shows its format."""

from __future__ import annotations

import warnings
from collections.abc import Container
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from rfbridge.errors import InputError
from rfbridge.io.cells import cell_text, text_index
from rfbridge.io.files import ROWS, check_shape, reading, suffixes
from rfbridge.io.headings import is_no_sample, label_columns
from rfbridge.io.matrix import Matrix, label_table
from rfbridge.io.numbers import NotANumberError, to_numbers
from rfbridge.io.repositories import is_gct, is_res, is_series_matrix, read_gct, read_res, read_series_matrix
from rfbridge.io.sheet import import_extra, read_sheet
from rfbridge.io.table import mostly_numbers, read_table
from rfbridge.text import quoted

PARQUET = (".parquet", ".pq")


def read_expression(source: Any, layer: str | None = None, samples: Container[str] = ()) -> Matrix:
    """Read a ``Path``, a samples-by-genes DataFrame or an AnnData object. ``samples`` are names known of samples."""
    suffix = suffixes(source)[-1] if isinstance(source, Path) else None
    if suffix == ".h5ad":
        return read_h5ad(source, layer)
    if hasattr(source, "obs_names") and hasattr(source, "layers"):
        return anndata_matrix(source, "the AnnData object", layer)
    if layer is not None:
        raise InputError("--layer applies only to AnnData objects and h5ad files. Leave it out.")
    if isinstance(source, pd.DataFrame):
        return frame_matrix(source, "the expression table", samples).transposed()
    if suffix is None:
        raise InputError(
            f"The expression is of type {type(source).__name__}. Give a path, an AnnData object, "
            "or a DataFrame with a row for each sample and the genes' names as its columns."
        )
    with reading(source):
        if suffix in PARQUET:
            return frame_matrix(read_parquet(source), source.name, samples)
        sheet = read_sheet(source, ROWS)
        if is_gct(sheet):
            return read_gct(sheet)
        if is_series_matrix(sheet):
            return read_series_matrix(sheet)
        return read_res(sheet) if is_res(sheet) else read_table(sheet, samples)


def frame_labels(frame: pd.DataFrame) -> pd.DataFrame:
    """A table of annotations as text. Further levels of its index become columns."""
    index = frame.index
    levels = [(cell_text(index.names[level]), index.get_level_values(level).array) for level in range(1, index.nlevels)]
    columns = [(cell_text(name), column) for name, column in frame.items()]
    labels = [(name, pd.Series(values)) for name, values in levels] + columns
    return label_table(text_index(index.get_level_values(0), index.names[0]), labels)


def frame_matrix(frame: pd.DataFrame, name: str, samples: Container[str]) -> Matrix:
    """A DataFrame as it stands. Its columns of text, categories or booleans become labels."""
    check_shape(frame.shape, name)
    columns = frame_labels(pd.DataFrame(index=frame.columns))
    kinds = {dtype: types.is_any_real_numeric_dtype(dtype) for dtype in set(frame.dtypes)}
    numeric = np.array([kinds[dtype] for dtype in frame.dtypes], dtype=bool)
    described = sorted(label_columns(list(columns.index), samples))
    parsed = {}
    for position in np.setdiff1d(np.flatnonzero(~numeric), described).astype(int):
        column = frame.iloc[:, position]
        if types.is_object_dtype(column) or isinstance(column.dtype, pd.StringDtype):
            texts = [cell_text(value) for value in column]
            try:
                if mostly_numbers(texts):
                    parsed[position] = to_numbers(texts)
            except NotANumberError as error:
                if not is_no_sample(heading := columns.index[position], columns.index, samples):
                    row = str(frame.index[error.position])
                    raise InputError(f"{name}: the value of {heading!r} for {row!r} is {error}") from None
    numeric[described] = False
    held = numeric.copy()
    held[list(parsed)] = True
    if not held.any() or not len(frame):
        raise InputError(f"{name} holds no expression values. Give a table of numbers, samples by genes.")

    values = (frame if numeric.all() else frame.iloc[:, numeric]).to_numpy(np.float64, na_value=np.nan)
    if parsed:
        whole = np.empty((len(frame), held.sum()))
        whole[:, numeric[held]] = values
        whole[:, ~numeric[held]] = np.column_stack(list(parsed.values()))
        values = whole
    rows = frame_labels(frame.iloc[:, ~held])
    notes = (f"In {name}, these columns held labels: {quoted(columns.index[~held])}.",) if not held.all() else ()
    return Matrix(name, values, rows, columns[held], notes)


def anndata_matrix(data: Any, name: str, layer: str | None) -> Matrix:
    check_shape(data.shape, name)
    layers = [key for key in data.layers if key]
    if layer not in layers and (layer is not None or data.X is None):
        raise InputError(
            f"{name} has no {f'layer {layer!r}' if layer else 'matrix X'}. "
            f"Choose one of its layers with --layer: {quoted(layers, 10) or 'it has none'}."
        )
    stored = (data.X if layer is None else data.layers[layer])[:]
    values = np.asarray(stored.toarray() if hasattr(stored, "toarray") else stored, dtype=np.float64)
    return Matrix(name, values.T, frame_labels(data.var), frame_labels(data.obs))


def read_h5ad(path: Path, layer: str | None) -> Matrix:
    anndata = import_extra("anndata", "anndata", path)
    # A file that is not AnnData fails with whatever error its first missing part causes.
    with reading(path, Exception), warnings.catch_warnings(action="ignore"):
        data = anndata.read_h5ad(path, backed="r")
        try:
            return anndata_matrix(data, path.name, layer)
        finally:
            data.file.close()


def read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet as pq

    with reading(path, pa.ArrowException, ValueError), pq.ParquetFile(path) as file:
        check_shape((file.metadata.num_rows, max(1, file.metadata.num_columns - 1)), path.name)
        return file.read().to_pandas()
