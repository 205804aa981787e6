"""Cutting a long list into pages."""

import math
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

RowT = TypeVar("RowT")


class Page(NamedTuple, Generic[RowT]):
    rows: Sequence[RowT]
    number: int
    last: int


def take_page(rows: Sequence[RowT], number: int, size: int) -> Page[RowT]:
    """Return a page of the rows, counted from 1. A number past the end gives the last."""
    last = max(1, math.ceil(len(rows) / size))
    number = min(number, last)
    return Page(rows[(number - 1) * size : number * size], number, last)
