"""Why a job was ended for what it took, in words for the owner."""

from typing import NamedTuple, Self


class Breach(NamedTuple):
    """`text` continues a sentence about the program. `is_own` says whether the program is to blame."""

    text: str
    is_own: bool = True

    @classmethod
    def of_limit(cls, key: str, amount: str) -> Self:
        return cls(f"was ended for passing the limit of {amount} (`limits.{key}`)")

    @classmethod
    def of_room(cls, amount: str) -> Self:
        return cls(f"was ended for passing the limit of {amount}, which is all that this machine can spare")

    @classmethod
    def of_machine(cls, what: str) -> Self:
        return cls(f"was ended because the machine ran out of {what}", is_own=False)
