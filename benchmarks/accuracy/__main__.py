"""Scores the lenses on real repositories: python -m benchmarks.accuracy CLONE...

Each clone's folder is named OWNER+NAME. It prints how each fix of the maintainers fared, every work order at HEAD for
a reader to label, and the totals. It exits 1 if the totals miss a target.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.accuracy.mine import Fix, mine

LEAST_FOUND = 0.85
LEAST_SAME = 0.70
MOST_DIFFERENT = 0.02


@cache
def work_orders(clone: Path, *options: str) -> list[dict[str, Any]]:
    """Return the findings that a night would file."""
    nightdesk = Path(sys.executable).with_name("nightdesk")
    with tempfile.TemporaryDirectory() as home:
        command = [str(nightdesk), "scan", str(clone), "--home", home, "--json", *options]
        output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return [finding for finding in json.loads(output)["findings"] if finding["action"] == "file"]


def judge(clone: Path, fix: Fix) -> str:
    """Return `missed`, `unrepaired`, `same` or `different`."""
    for order in work_orders(clone, "--rev", fix.parent, "--class", "dead-path"):
        if order["file"] == fix.file and _bare(order["subject"]) == _bare(fix.old):
            if order["repair"] is None:
                return "unrepaired"
            return "same" if order["repair"]["path"] == fix.new_path else "different"
    return "missed"


def _bare(reference: str) -> str:
    return reference.removeprefix("./").rstrip("/")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, nargs="+", metavar="CLONE")
    parser.add_argument("--only", choices=["fixes", "orders"])
    arguments = parser.parse_args()
    verdicts: Counter[str] = Counter()
    classes: Counter[str] = Counter()
    for clone in arguments.clones:
        for fix in mine(clone) if arguments.only != "orders" else []:
            verdict = judge(clone, fix)
            verdicts[verdict] += 1
            print(f"{verdict}: {clone.name} {fix.parent[:10]} {fix.file} {fix.old} -> {fix.new_path}", flush=True)
        for order in work_orders(clone) if arguments.only != "fixes" else []:
            classes[order["class"]] += 1
            place = f"{order['file']}:{order['line']}"
            print(f"{order['class']}: {clone.name} {place} {order['subject']} | {order['message']}", flush=True)
    total = verdicts.total()
    found = total - verdicts["missed"]
    print(f"{total} fixes: {found} found, {verdicts['same']} repaired the same, {verdicts['different']} differently")
    print(f"{classes.total()} work orders: {dict(classes)}")
    is_enough = found >= LEAST_FOUND * total and verdicts["same"] >= LEAST_SAME * total
    return 0 if is_enough and verdicts["different"] <= MOST_DIFFERENT * total else 1


if __name__ == "__main__":
    sys.exit(main())
