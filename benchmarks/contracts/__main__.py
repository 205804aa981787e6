"""Measure the judge. Results and scratch homes are kept beside the manifest, and a stopped run can be resumed."""

import argparse
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from functools import partial
from itertools import zip_longest
from pathlib import Path

from benchmarks.contracts import cost, luck, replay, shortcuts
from benchmarks.contracts.manifest import Manifest, read_manifest
from benchmarks.contracts.mine import mine
from benchmarks.contracts.records import Records, Row

Tries = dict[str, Callable[[Path], Row]]
_PRINTERS: dict[str, Callable[[Sequence[Row]], None]] = {
    "replay": replay.print_replays,
    "shortcuts": shortcuts.print_shortcuts,
    "luck": luck.print_luck,
    "cost": cost.print_cost,
}


def main() -> None:
    arguments = _parse_arguments()
    path = arguments.manifest.resolve()
    manifest = read_manifest(path)
    fixes = Records(path.parent, "fixes")
    if arguments.mode == "mine":
        for name, repository in manifest.repositories.items():
            if _is_chosen(name, arguments.only):
                mine(name, repository, fixes)
        return
    records = Records(path.parent / arguments.results, arguments.mode)
    planned = _plan(arguments.mode, manifest, fixes, arguments.tosses)
    tries = {key: job for key, job in planned.items() if _is_chosen(key, arguments.only)}

    def make_try(key: str) -> None:
        folder = records.choose_folder(key)
        shutil.rmtree(folder, ignore_errors=True)
        records.add(key, **tries[key](folder))
        print(f"{key}: {records.rows[key]['state']}", flush=True)

    if not arguments.report:
        with ThreadPoolExecutor(arguments.jobs) as pool:
            list(pool.map(make_try, [key for key in tries if arguments.again or key not in records.rows]))
    rows = [records.rows[key] for key in tries if key in records.rows]
    print(f"\n{len(rows)} of {len(tries)} tries are made\n")
    _PRINTERS[arguments.mode](rows)


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.contracts", description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("mode", choices=["mine", *_PRINTERS])
    parser.add_argument(
        "only", nargs="*", help="globs for parts of a try's key: a repository, commit, contract, language or script"
    )
    parser.add_argument("--results", default="results", help="the folder for results, beside the manifest")
    parser.add_argument("--again", action="store_true", help="repeat tries that have a result")
    parser.add_argument("--report", action="store_true", help="print the results so far, and try nothing")
    parser.add_argument("--jobs", type=int, default=1, help="tries at once")
    parser.add_argument("--tosses", type=int, default=200, help="tries in the mode luck")
    return parser.parse_args()


def _is_chosen(key: str, globs: Sequence[str]) -> bool:
    return not globs or any(fnmatch(f"/{key}/", f"*/{glob}/*") for glob in globs)


def _plan(mode: str, manifest: Manifest, fixes: Records, tosses: int) -> Tries:
    """Return the mode's tries by their keys. Each takes its scratch folder."""
    if mode == "luck":
        return {str(number): luck.toss for number in range(tosses)}
    if mode == "cost":
        return {case: partial(cost.measure_cost, case, manifest.env) for case in cost.CASES}
    if mode == "shortcuts":
        return {
            f"{language}/{script.stem}": partial(shortcuts.try_script, language, script, manifest.env)
            for language in shortcuts.LANGUAGES
            for script in shortcuts.list_scripts(language)
        }
    return {
        f"{fix['key']}/{contract}": partial(replay.replay, manifest.repositories[fix["repository"]], fix, contract)
        for fix in _take_turns(manifest, fixes)
        for contract in replay.CONTRACTS
    }


def _take_turns(manifest: Manifest, fixes: Records) -> list[Row]:
    """Return the fixes, one from each repository in turn, so that a run that is cut short has seen them all."""
    taken = [fix for fix in fixes.rows.values() if not fix["left_out"]]
    by_repository = [[fix for fix in taken if fix["repository"] == name] for name in manifest.repositories]
    return [fix for turn in zip_longest(*by_repository) for fix in turn if fix]


if __name__ == "__main__":
    main()
