"""Package registries in a folder. Each has `leaf` in four versions, and `stem`, which needs any leaf 1.

A release is a name and a version, and may end in a dict of what is special about it.
"""

import base64
import gzip
import hashlib
import io
import json
import tarfile
import zipfile

VERSIONS = ("1.0.0", "1.1.0", "1.2.0", "1.3.0")
RELEASES = [("stem", "1.0.0"), *(("leaf", version) for version in VERSIONS)]


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as bundle:
        for name, text in files.items():
            bundle.writestr(zipfile.ZipInfo(name), text)
    return buffer.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as bundle:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            bundle.addfile(member, io.BytesIO(text.encode()))
    return gzip.compress(buffer.getvalue(), mtime=0)


def _with_facts(releases):
    return [(name, version, more[0] if more else {}) for name, version, *more in releases]


def _source_archive(name, version, wheel):
    """An archive whose metadata only a build shows."""
    file = f"{name}-{version}-py3-none-any.whl"
    backend = f"def build_wheel(to, *_, **__):\n    open(to + '/{file}', 'wb').write({wheel!r})\n    return '{file}'\n"
    system = '[build-system]\nrequires = []\nbuild-backend = "make"\nbackend-path = ["."]\n'
    return tarred({f"{name}-{version}/pyproject.toml": system, f"{name}-{version}/make.py": backend})


def python(folder, releases):
    links = {}
    for name, version, more in _with_facts(releases):
        needs = "".join(f"Requires-Dist: {need}\n" for need in more.get("needs", ["leaf>=1,<2"] * (name == "stem")))
        needs += f"Requires-Python: >={more.get('python', '3')}\n"
        info, file = f"{name}-{version}.dist-info", f"{name}-{version}-py3-none-any.whl"
        wheel = zipped(
            {
                f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
                f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
                f"{info}/RECORD": "",
            }
        )
        if more.get("source_only"):
            file = f"{name}-{version}.tar.gz"
            wheel = _source_archive(name, version, wheel)
        put(folder / name / file, wheel)
        facts = f'data-requires-python="&gt;={more.get("python", "3")}"' + " data-yanked=broken" * ("yanked" in more)
        link = f'<a href="{file}#sha256={hashlib.sha256(wheel).hexdigest()}" {facts}>{file}</a>'
        links[name] = links.get(name, "") + link
        put(folder / name / "index.html", links[name])


def node(folder, url, releases):
    listed = {}
    for name, version, more in _with_facts(releases):
        manifest = {"name": name, "version": version, "dependencies": {"leaf": "^1.0.0"} if name == "stem" else {}}
        manifest |= more
        file, data = f"files/{name}/-/{name}-{version}.tgz", tarred({"package/package.json": json.dumps(manifest)})
        put(folder / file, data)
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(data).digest()).decode()
        listed.setdefault(name, {})[version] = manifest | {"dist": {"tarball": f"{url}/{file}", "integrity": integrity}}
        put(folder / name, json.dumps({"name": name, "dist-tags": {"latest": version}, "versions": listed[name]}))


def crates(folder, url, releases):
    """A sparse index."""
    put(folder / "config.json", json.dumps({"dl": url}))
    leaf = {"name": "leaf", "req": "1", "features": [], "optional": False, "default_features": True, "kind": "normal"}
    lines = {}
    for name, version, more in _with_facts(releases):
        manifest = f'[package]\nname = "{name}"\nversion = "{version}"\n'
        crate = tarred({f"{name}-{version}/Cargo.toml": manifest, f"{name}-{version}/src/lib.rs": ""})
        put(folder / name / version / "download", crate)
        entry = {"name": name, "vers": version, "deps": [leaf] if name == "stem" else [], **more}
        entry["cksum"] = hashlib.sha256(crate).hexdigest()
        lines[name] = lines.get(name, "") + json.dumps(entry | {"features": {}}) + "\n"
        put(folder / name[:2] / name[2:4] / name, lines[name])


def modules(folder, releases):
    for name, version, more in _with_facts(releases):
        module = f"example.test/{name}"
        place, mod = folder / module / "@v", f"module {module}\n\ngo 1.21\n{more.get('mod', '')}"
        files = {"go.mod": mod, "lib.go": f"package {name}\n"}
        put(place / f"v{version}.zip", zipped({f"{module}@v{version}/{file}": text for file, text in files.items()}))
        put(place / f"v{version}.mod", mod)
        put(place / f"v{version}.info", json.dumps({"Version": f"v{version}"}))
        put(place / "list", "".join(f"v{listed}\n" for other, listed, *_ in releases if other == name))
