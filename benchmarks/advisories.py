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
from lenses.advisory.formats import FORMATS
from lenses.advisory.versions import PYPI, normal, order
from lenses.cache import Cache
from lenses.target import Target
from lenses.view import CommitView

SCANNER = Path(__file__).parent.parent / ".tools/bin/osv-scanner"
VERSIONS_PER_PACKAGE = 6
LARGE = 220_000


def repository(folder, files):
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    for command in ("init -q", "add -A", "-c user.name=a -c user.email=a@example.invalid commit -qm pins"):
        subprocess.run(["git", "-C", folder, *command.split()], check=True)
    return folder


def pins(archive):
    """Requirements files with, for each package, a seeded sample of its flawed versions and of its bounds."""
    listed, bounds = defaultdict(set), defaultdict(set)
    with zipfile.ZipFile(archive) as bundle:
        for member in bundle.namelist():
            for name, advisory in records.read(bundle.read(member), PYPI):
                listed[name].update(advisory.versions)
                bounds[name].update(version for events in advisory.ranges for _, version in events if version != "0")
    files, chance = defaultdict(str), random.Random(1)
    for name in sorted(listed):
        chosen = set()
        for versions in (listed[name], bounds[name]):
            valid = sorted(version for version in versions if order(PYPI, version))
            chosen.update(chance.sample(valid, min(len(valid), VERSIONS_PER_PACKAGE // 2)))
        for number, version in enumerate(sorted(chosen)):
            files[f"requirements-{number}.txt"] += f"{name}=={version}\n"
    return files


def theirs(scratch, name, content):
    file = scratch / ("requirements.txt" if name == "requirements" else name)
    file.write_bytes(content)
    command = [SCANNER, "scan", "source", "--offline", "--no-resolve", "--format=json", f"--lockfile={file}"]
    env = {"HOME": str(scratch), "OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY": str(scratch)}
    ran = subprocess.run(command, env=env, capture_output=True, text=True)
    assert ran.returncode in (0, 1), ran.stderr
    return {
        (normal(PYPI, item["package"]["name"]), item["package"]["version"], min(group["ids"]))
        for result in json.loads(ran.stdout)["results"]
        for item in result["packages"]
        for group in item["groups"]
    }


def compare(scratch, label, clone):
    git, settings = Git(clone), Settings(projects=[], advisories=Advisories(str(scratch / "osv-scanner")))
    view = CommitView(Target(Project(path=str(clone)), git, git.commit("HEAD"), settings), Cache(scratch / "cache"))
    files = packages = shared = 0
    for lock in locks.survey(view):
        if lock.contents.problem:
            print(f"  skipped {lock.path}: {lock.contents.problem}")
        if FORMATS[lock.format].ecosystem != PYPI or not lock.contents.packages:
            continue
        verdicts = findings.verdicts(view, lock)
        ours = {(p.name, p.version, id) for p, verdict in verdicts for id in (*verdict.fixable, *verdict.unfixed)}
        other = theirs(scratch, lock.format, view.content(lock.path))
        files, packages, shared = files + 1, packages + len(lock.contents.packages), shared + len(ours & other)
        for flaw in sorted(ours ^ other):
            print(f"  only {'nightdesk' if flaw in ours else 'osv-scanner'}: {lock.path}", *flaw)
    print(f"{label}: {files} files, {packages} pins, {shared} flaws found by both")


def large_index(scratch):
    """The peak memory and the time of a scan, cold and warm, on about as many records as npm's database has."""
    (scratch / "large/PyPI").mkdir(parents=True)
    with zipfile.ZipFile(scratch / "large/PyPI/all.zip", "w") as bundle:
        for number in range(LARGE):
            affected = [{"package": {"ecosystem": PYPI, "name": f"p{number}"}, "versions": ["1"]}]
            bundle.writestr(f"MAL-{number}.json", json.dumps({"id": f"MAL-{number}", "affected": affected}))
    clone = repository(scratch / "small", {"requirements.txt": "p7==1\n"})
    command = [sys.executable, "-P", "-m", "nightdesk", "--home", scratch / "home", "scan", clone, "--class=advisory"]
    (scratch / "home").mkdir()
    # Through a fresh parent, since a child's peak starts at its parent's size.
    measure = "import resource,subprocess,sys;subprocess.run(sys.argv[1:]);print(resource.getrusage(-1).ru_maxrss)"
    for label in ("cold", "warm"):
        started, env = time.perf_counter(), os.environ | {"NIGHTDESK_OSV": str(scratch / "large")}
        said = subprocess.check_output([sys.executable, "-c", measure, *command], env=env, text=True)
        assert "MAL-7" in said, said
        print(f"{LARGE:,} records, {label}: {time.perf_counter() - started:.1f} s, {int(said.split()[-1]) >> 10} MB")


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
        compare(scratch, "pins drawn from the database", repository(scratch / "pins", pins(archive)))
        for clone in args.clones:
            compare(scratch, clone.name, clone)
        large_index(scratch)


if __name__ == "__main__":
    main()
