from pathlib import Path

from lenses.model import HookRepair


def carry_out(repair: HookRepair, clone: Path) -> str:
    """Mend the hook in place. Returns a short sentence on what was done and where the old one is kept."""
    raise NotImplementedError
