"""The advisory lens against osv-scanner, offline and on the same database, and the cost of a large index.

python benchmarks/advisories.py DATABASE [CLONE...], where DATABASE holds PyPI/all.zip. Needs `make tools`.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import defaultdict
from pathlib import Path

from fleet.config.settings import Advisories, Project, Settings
from fleet.git.command import Git
from lenses.advisory import findings, locks, records
from lenses.advisory.ecosystems import PYPI
from lenses.advisory.formats import FORMATS
from lenses.advisory.versions import normalize_name, parse_version
from lenses.cache import Cache
from lenses.target import Target
from lenses.view import CommitView

SCANNER = Path(__file__).parent.parent / ".tools/bin/osv-scanner"
VERSIONS_PER_PACKAGE = 6
LARGE_RECORD_COUNT = 220_000


def make_repository(folder, files):
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    for command in ("init -q", "add -A", "-c user.name=a -c user.email=a@example.invalid commit -qm pins"):
        subprocess.run(["git", "-C", folder, *command.split()], check=True)
    return folder


def sample_pins(archive):
    """Return requirements files that pin a seeded sample of each package's flawed versions and bounds."""
    listed = defaultdict(set)
    bounds = defaultdict(set)
    with zipfile.ZipFile(archive) as bundle:
        for member in bundle.namelist():
            for name, advisory in records.read_record(bundle.read(member), PYPI):
                listed[name].update(advisory.versions)
                bounds[name].update(version for events in advisory.ranges for _, version in events if version != "0")
    files = defaultdict(str)
    chance = random.Random(1)
    for name in sorted(listed):
        chosen = set()
        for versions in (listed[name], bounds[name]):
            valid = sorted(version for version in versions if parse_version(PYPI, version))
            chosen.update(chance.sample(valid, min(len(valid), VERSIONS_PER_PACKAGE // 2)))
        for number, version in enumerate(sorted(chosen)):
            files[f"requirements-{number}.txt"] += f"{name}=={version}\n"
    return files


def osv_scanner_flaws(scratch, name, content):
    """Return `(package, version, advisory id)` for each flaw that osv-scanner finds in one lock file."""
    file = scratch / ("requirements.txt" if name == "requirements" else name)
    file.write_bytes(content)
    command = [SCANNER, "scan", "source", "--offline", "--no-resolve", "--format=json", f"--lockfile={file}"]
    env = {"HOME": str(scratch), "OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY": str(scratch)}
    process = subprocess.run(command, env=env, capture_output=True, text=True)
    assert process.returncode in (0, 1), process.stderr
    return {
        (normalize_name(PYPI, item["package"]["name"]), item["package"]["version"], min(group["ids"]))
        for result in json.loads(process.stdout)["results"]
        for item in result["packages"]
        for group in item["groups"]
    }


def compare(scratch, label, clone):
    """Print each flaw in the clone's PyPI locks that only one of the two tools finds, and then the totals."""
    git = Git(clone)
    settings = Settings(projects=[], advisories=Advisories(str(scratch / "osv-scanner")))
    view = CommitView(Target(Project(path=str(clone)), git, git.commit("HEAD"), settings), Cache(scratch / "cache"))
    files = packages = shared = 0
    for lock in locks.locks_in(view):
        if lock.contents.problem:
            print(f"  skipped {lock.path}: {lock.contents.problem}")
        if FORMATS[lock.format].ecosystem != PYPI or not lock.contents.packages:
            continue
        ours = set()
        for package, flaws in findings.flawed_packages(view, lock):
            ours.update((package.name, package.version, flaw) for flaw in (*flaws.fixable, *flaws.unfixed))
        theirs = osv_scanner_flaws(scratch, lock.format, view.content(lock.path))
        files += 1
        packages += len(lock.contents.packages)
        shared += len(ours & theirs)
        for flaw in sorted(ours ^ theirs):
            print(f"  only {'nightdesk' if flaw in ours else 'osv-scanner'}: {lock.path}", *flaw)
    print(f"{label}: {files} files, {packages} pins, {shared} flaws found by both")


def measure_large_index(scratch):
    """Print the peak memory and time of a scan, cold and warm, on about as many records as npm's database has."""
    (scratch / "large/PyPI").mkdir(parents=True)
    with zipfile.ZipFile(scratch / "large/PyPI/all.zip", "w") as bundle:
        for number in range(LARGE_RECORD_COUNT):
            affected = [{"package": {"ecosystem": PYPI, "name": f"p{number}"}, "versions": ["1"]}]
            bundle.writestr(f"MAL-{number}.json", json.dumps({"id": f"MAL-{number}", "affected": affected}))
    clone = make_repository(scratch / "small", {"requirements.txt": "p7==1\n"})
    command = [sys.executable, "-P", "-m", "nightdesk", "--home", scratch / "home", "scan", clone, "--class=advisory"]
    (scratch / "home").mkdir()
    # Through a fresh parent, since a child's peak starts at its parent's size.
    measure = "import resource,subprocess,sys;subprocess.run(sys.argv[1:]);print(resource.getrusage(-1).ru_maxrss)"
    for label in ("cold", "warm"):
        env = os.environ | {"NIGHTDESK_OSV": str(scratch / "large")}
        started = time.perf_counter()
        output = subprocess.check_output([sys.executable, "-c", measure, *command], env=env, text=True)
        assert "MAL-7" in output, output
        seconds = time.perf_counter() - started
        megabytes = int(output.split()[-1]) >> 10
        print(f"{LARGE_RECORD_COUNT:,} records, {label}: {seconds:.1f} s, {megabytes} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path)
    parser.add_argument("clones", type=Path, nargs="*")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        archive = scratch / "osv-scanner/PyPI/all.zip"
        archive.parent.mkdir(parents=True)
        shutil.copyfile(args.database / "PyPI/all.zip", archive)  # The copy is new, so its age is no reason to skip.
        compare(scratch, "pins drawn from the database", make_repository(scratch / "pins", sample_pins(archive)))
        for clone in args.clones:
            compare(scratch, clone.name, clone)
        measure_large_index(scratch)


if __name__ == "__main__":
    main()
