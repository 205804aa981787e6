"""The config's section for what a project's programs may take of the machine: `limits`."""

import re
from typing import Annotated

from msgspec import Meta

from fleet.config.settings.section import Section, doc

_Bytes = Annotated[
    str, Meta(pattern=r"^(?=.*[1-9])\d{1,6}(\.\d+)? ?[kKmMgGtT](i?[bB])?\Z", title="a size such as 500MB or 16GiB")
]
_Number = Annotated[int, Meta(ge=1, le=10**12, title="a whole number, 1 or more")]


class Limits(Section):
    """What one of a project's programs may take, and how large a piece of work may be."""

    memory: Annotated[
        _Bytes | None, doc("Of a program and all that it starts. Default: 8GiB, or half the machine's if that is less.")
    ] = None
    processes: Annotated[
        _Number | None, doc("Processes and threads at once. Default: 4096, and fewer on a small machine.")
    ] = None
    disk: Annotated[_Bytes, doc("The size of a try's folders, with what a program adds under `writes`.")] = "32GiB"
    files: Annotated[_Number, doc("The number of files there.")] = 2_000_000
    work: Annotated[_Bytes, doc("The size of the files that a piece of work adds or changes.")] = "64MiB"
    work_files: Annotated[_Number, doc("The number of those files.")] = 20_000


def to_bytes(size: str) -> int:
    """Return the bytes in a size that the config has validated. `GB` counts in thousands, `GiB` and `G` in 1024s."""
    [(number, prefix, rest)] = re.findall(r"([\d.]+) ?(\w)(\w*)", size.lower())
    step: int = 1000 if rest == "b" else 1024
    power = "kmgt".index(prefix) + 1
    return int(float(number) * step**power)


def format_bytes(count: int) -> str:
    """Return a size such as `64 MiB` or `1.5 GiB`."""
    unit, shift = ("GiB", 30) if count >> 30 else ("MiB", 20) if count >> 20 else ("KiB", 10)
    number = f"{count / (1 << shift):,.1f}".removesuffix(".0")
    return f"{number} {unit}"
