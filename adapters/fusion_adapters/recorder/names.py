"""A file may give two things one name, and streams and columns must not share theirs."""

from collections import Counter
from dataclasses import replace

import fusion_core as fc


class Names(Counter[str]):
    def unique(self, name: str) -> str:
        """`name`, then `name-2` and so on."""
        self[name] += 1
        return name if self[name] == 1 else self.unique(f"{name}-{self[name]}")


def distinct(columns: list[fc.Column]) -> list[fc.Column]:
    names = Names()
    renamed = ((column, names.unique(column.name)) for column in columns)
    return [it if name == it.name else replace(it, name=name) for it, name in renamed]
