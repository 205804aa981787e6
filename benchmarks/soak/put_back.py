"""Show that the soak can fail: python -m benchmarks.soak.put_back [NAME ...]

Runs one story on the source as it is, which must pass, and then on a copy with each old fault, which must not.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.soak.regressions import REGRESSIONS, Regression
from benchmarks.soak.story import Breach
from tests.paths import ROOT

_PACKAGES = ("nightdesk", "drain", "brief", "lenses", "gate", "fleet")


def main() -> None:
    known = {regression.name: regression for regression in REGRESSIONS}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak.put_back", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(known)}")
    parser.add_argument("--seed", type=int, help="default: each fault's own")
    parser.add_argument("--faults-only", action="store_true", help="leave out the run with no fault")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"no fault is called {min(unknown)}")
    chosen = [known[name] for name in options.names or known]
    for regression in chosen:
        regression.edited(ROOT)
    seeds = {options.seed or regression.seed for regression in chosen}
    for seed in [] if options.faults_only else sorted(seeds):
        breaches = _soak(seed, None)
        print(f"no fault, seed {seed}: {_describe(breaches)}", flush=True)
        if breaches:
            sys.exit("the story fails with no fault put back, so it can show nothing")
    missed = []
    for regression in chosen:
        breaches = _soak(options.seed or regression.seed, regression)
        print(f"{regression.name} ({regression.fault}): {_describe(breaches)}", flush=True)
        if not breaches:
            missed.append(regression.name)
    if missed:
        sys.exit(f"not caught: {', '.join(missed)}")
    print(f"caught: all {len(chosen)}")


def _soak(seed: int, regression: Regression | None) -> list[Breach]:
    """Run the short story on a copy of the source. A soak that crashes has caught nothing, and is an error."""
    with tempfile.TemporaryDirectory(prefix="put-back-") as name:
        source = Path(name) / "source"
        verdict = Path(name) / "breaches.json"
        for package in _PACKAGES:
            shutil.copytree(ROOT / package, source / package)
        if regression:
            (source / regression.path).write_text(regression.edited(source))
        options = ["--seed", str(seed), "--source", str(source), "--breaches", str(verdict)]
        command = ["env", f"TMPDIR={name}", sys.executable, "-m", "benchmarks.soak", *options]
        ran = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
        if not verdict.exists():
            sys.exit(f"the soak crashed:\n{ran.stderr}")
        return [Breach(**each) for each in json.loads(verdict.read_text())]


def _describe(breaches: list[Breach]) -> str:
    lines = [f"\n  run {each.run}, {each.night}: {each.promise}: {each.how}" for each in breaches]
    return "caught" + "".join(lines) if breaches else "no promise was broken"


if __name__ == "__main__":
    main()
