"""A recording that was split into files, whose later ones need not hold what the first did."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import fusion_core as fc


class FirstColumns(dict[str, list[fc.Column]]):
    """By stream, the columns that it began with, and must keep."""

    def fitted(self, batch: fc.Batch) -> Iterator[fc.Batch]:
        """A column that has gone has no samples, and a new one gets a stream of its own."""
        empty = [replace(column, values=np.empty(0)) for column in batch.columns]
        given = {column.name: column for column in batch.columns}
        columns = [
            given.pop(first.name) if first.name in given else _blank(first, len(batch.time))
            for first in self.setdefault(batch.stream, empty)
        ]
        yield replace(batch, columns=columns)
        for name, column in given.items():
            yield replace(batch, stream=f"{batch.stream}.{name}", columns=[column])


def _blank(column: fc.Column, length: int) -> fc.Column:
    return replace(column, values=np.full(length, "" if column.kind == "text" else np.nan))
