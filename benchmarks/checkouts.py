"""What it costs to show a checkout only its own history: python benchmarks/checkouts.py CLONE"""

import argparse
import tempfile
import time
from pathlib import Path

from fleet.git import reachable
from fleet.git.clone import Clone
from fleet.git.command import Git
from fleet.git.mirror import Blob, Mirror
from fleet.git.mirror_store import borrow
from fleet.home import Home


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    clone = Clone(parser.parse_args().clone.absolute())
    print(f"{clone.git.text('rev-list', '--count', 'HEAD')} commits")
    with tempfile.TemporaryDirectory() as scratch:
        home = Home(Path(scratch))
        mirror = Mirror.borrowing(home, "project", clone.common_dir, clone.object_format)
        store = reachable.store_of(home.cache, mirror.path)
        base = clone.git.commit("HEAD~5")
        steps = {
            "the first checkout": base,
            "the base again": base,
            "a try's work": mirror.commit(base, {"new": Blob("100644", mirror.write(b"work\n"))}, "Work"),
            "the base, five commits on": clone.git.commit("HEAD"),
            "50 commits back": clone.git.commit("HEAD~50"),
            "500 commits back": clone.git.commit("HEAD~500"),
            "the base after that": clone.git.commit("HEAD"),
        }
        for number, (step, commit) in enumerate(steps.items()):
            checkout = home.root / f"checkout-{number}"
            checkout.mkdir()
            Git(checkout).run("init", f"--object-format={clone.object_format}")
            borrow(checkout / ".git", mirror.path)
            started = time.perf_counter()
            reachable.gather(checkout, commit, checkout.with_suffix(".objects"), store)
            seconds = time.perf_counter() - started
            megabytes = sum(path.stat().st_size for path in store.iterdir()) / 1e6
            print(f"{step}: {seconds:.3f} s, and the cache holds {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
