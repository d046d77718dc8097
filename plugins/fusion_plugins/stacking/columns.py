"""A table's cells as numbers. A column of words becomes a flag for each of its common words."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fusion_core import Floats

from ..soundness import check_count

Vocabulary = list[list[str] | None]  # for each column its words, or None if it holds numbers

_GAPS = ("", "?", "-", "na", "n/a", "<na>", "nan", "nat", "none", "null")
_MOST_WORDS = 30
_LARGEST = 1e30  # beyond this a number is a code for "invalid", and trees cannot hold it


def vocabulary(table: NDArray[Any]) -> Vocabulary:
    return [None if _is_numeric(table) else _words(_text(column)) for column in table.T]


def as_numbers(table: NDArray[Any], known: Vocabulary) -> Floats:
    """A gap, or a word among numbers, is NaN. An unknown word raises no flag."""
    columns = [np.empty((len(table), 0))]
    for column, words in zip(table.T, known, strict=True):
        if words is not None:
            check_count("a column's number of words", len(words), _MOST_WORDS, least=0)
            text = _text(column)
            columns += [text.eq_missing(word).to_numpy() for word in words]
        elif _is_numeric(column):
            columns.append(column)
        else:
            columns.append(_text(column).cast(pl.Float64, strict=False).to_numpy())
    numbers = np.column_stack(columns)
    return np.where(np.abs(numbers) < _LARGEST, numbers, np.nan)


def _is_numeric(cells: NDArray[Any]) -> bool:
    return cells.dtype.kind in "biuf"


def _text(column: NDArray[Any]) -> pl.Series:
    text = pl.Series([str(cell).strip().lower() for cell in column], dtype=pl.String)
    text = text.str.replace(r"^(\d+)\.0$", "$1").replace({"true": "1", "false": "0"})
    return text.set(text.is_in(_GAPS), None)


def _words(text: pl.Series) -> list[str] | None:
    filled = text.drop_nulls()
    if filled.cast(pl.Float64, strict=False).count() >= 0.8 * len(filled):
        return None
    words, counts = np.unique(filled.to_list(), return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:_MOST_WORDS]
    return [str(words[at]) for at in commonest if counts[at] > 2]  # not serial numbers
