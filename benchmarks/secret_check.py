"""Time the search for secrets in a commit that changes 5,000 files, and in one that adds a file of 200 MB."""

import random
import resource
import string
import sysconfig
import tempfile
import time
from itertools import cycle
from pathlib import Path

from fleet.git.command import Git
from fleet.git.leaks import find_leak
from fleet.secrets.extract import in_variables
from fleet.secrets.mask import Mask

FILES = 5000
FILE_BYTES = 4000
LARGE_MB = 200
_IDENTITY = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@localhost")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        git = Git(Path(folder), isolated=True)
        git.run("init", "--quiet")
        _commit(git)
        _write_source_files(git.path)
        _commit(git)
        for count in (3, 300):
            _report(f"{FILES:,} files, {count} secrets", git, count)
        with (git.path / "large").open("wb") as file:
            for number in range(LARGE_MB):
                file.write(random.Random(number).randbytes(1_000_000))
        _commit(git)
        _report(f"one file of {LARGE_MB} MB, 3 secrets", git, 3)


def _write_source_files(folder: Path) -> None:
    """Write files of real code, taken from Python's own library. No two are alike."""
    sources = [path for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")) if path.stat().st_size > 20_000]
    for number, source in zip(range(FILES), cycle(sources)):
        path = folder / f"package{number % 50}" / f"module{number}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"# %d\n" % number + source.read_bytes()[number * 3 :][:FILE_BYTES])


def _commit(git: Git) -> None:
    git.run("add", "--all")
    git.run(*_IDENTITY, "commit", "--quiet", "--allow-empty", "--message", "Work")


def _report(what: str, git: Git, count: int) -> None:
    alphabet = string.ascii_letters + string.digits
    variables = {f"TOKEN_{number}": "".join(random.Random(number).choices(alphabet, k=32)) for number in range(count)}
    started = time.perf_counter()
    leak = find_leak(git, Mask(in_variables(variables)), "HEAD", ["HEAD^"])
    seconds = time.perf_counter() - started
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{what}: {seconds:.2f} s, at most {peak_mb:.0f} MB, found: {leak}")


if __name__ == "__main__":
    main()
