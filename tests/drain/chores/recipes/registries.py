"""Package registries in a folder, whose releases have dates and may need a newer runtime."""

import base64
import hashlib
import json
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from tests.lenses.advisory.registries import put, tarred, zipped


class Release(NamedTuple):
    name: str
    version: str
    days_old: int = 400
    is_demanding: bool = False  # It needs a later runtime than the oldest that the projects support.
    optional: str = ""  # A package of npm's that it takes if it can, in at least its own version.
    peer: str = ""

    @property
    def time(self):
        return f"{datetime.now(UTC) - timedelta(days=self.days_old):%Y-%m-%dT00:00:00Z}"


NAMES = ("fresh", "fussy", "leaf", "trunk")
FIRST = [Release(name, "1.0.0") for name in NAMES]
LATER = [
    *FIRST,
    Release("fresh", "1.1.0", days_old=1),
    Release("fussy", "1.1.0", is_demanding=True),
    Release("leaf", "1.1.0"),
    Release("trunk", "1.1.0"),
    Release("trunk", "2.0.0"),
]


def python(folder, url, releases):
    pages = defaultdict(str)
    for release in releases:
        name, version = release[:2]
        needs = ">=3.11" if release.is_demanding else ">=3.8"
        info, file = f"{name}-{version}.dist-info", f"{name}-{version}-py3-none-any.whl"
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nRequires-Python: {needs}\n"
        tags = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        wheel = zipped({f"{info}/METADATA": metadata, f"{info}/WHEEL": tags, f"{info}/RECORD": ""})
        put(folder / name / file, wheel)
        facts = f'data-upload-time="{release.time}" data-requires-python="&gt;{needs[1:]}"'
        pages[name] += f'<a href="{file}#sha256={hashlib.sha256(wheel).hexdigest()}" {facts}>{file}</a>'
        put(folder / name / "index.html", pages[name])


def node(folder, url, releases):
    pages = defaultdict(lambda: {"versions": {}, "time": {}})
    for release in releases:
        name, version = release[:2]
        manifest = {"name": name, "version": version, "engines": {"node": ">=18" if release.is_demanding else ">=12"}}
        if release.peer:
            manifest["peerDependencies"] = {release.peer: "*"}
        if release.optional:
            manifest["optionalDependencies"] = {release.optional: f"^{version}"}
        file, data = f"files/{name}/-/{name}-{version}.tgz", tarred({"package/package.json": json.dumps(manifest)})
        if not (folder / file).exists():  # gzip notes the time, and the hash must stay.
            put(folder / file, data)
        integrity = "sha512-" + base64.b64encode(hashlib.sha512((folder / file).read_bytes()).digest()).decode()
        pages[name]["versions"][version] = manifest | {"dist": {"tarball": f"{url}/{file}", "integrity": integrity}}
        pages[name]["time"][version] = release.time
        put(folder / name, json.dumps({"name": name, "dist-tags": {"latest": version}, **pages[name]}))


def crates(folder, url, releases):
    put(folder / "config.json", json.dumps({"dl": url}))
    pages = defaultdict(str)
    for release in releases:
        name, version = release[:2]
        file = folder / name / version / "download"
        manifest = f'[package]\nname = "{name}"\nversion = "{version}"\n'
        if not file.exists():
            put(file, tarred({f"{name}-{version}/Cargo.toml": manifest, f"{name}-{version}/src/lib.rs": ""}))
        entry = {"name": name, "vers": version, "deps": [], "features": {}, "pubtime": release.time}
        entry["cksum"] = hashlib.sha256(file.read_bytes()).hexdigest()
        entry["rust_version"] = "1.75" if release.is_demanding else "1.60"
        pages[name] += json.dumps(entry) + "\n"
        put(folder / name[:2] / name[2:4] / name, pages[name])


def modules(folder, url, releases):
    """A module's second major version would be another module, so there is none."""
    pages = defaultdict(str)
    for release in releases:
        name, version = release[:2]
        if not version.startswith("1."):
            continue
        module = f"example.test/{name}"
        place, mod = folder / module / "@v", f"module {module}\n\ngo {'1.22' if release.is_demanding else '1.20'}\n"
        files = {f"{module}@v{version}/go.mod": mod, f"{module}@v{version}/lib.go": f"package {name}\n"}
        put(place / f"v{version}.zip", zipped(files))
        put(place / f"v{version}.mod", mod)
        put(place / f"v{version}.info", json.dumps({"Version": f"v{version}", "Time": release.time}))
        pages[name] += f"v{version}\n"
        put(place / "list", pages[name])
