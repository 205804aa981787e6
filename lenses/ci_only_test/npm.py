"""The scripts of package.json that an npm, pnpm, yarn or bun command would run."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase

from lenses.ci_only_test.model import Lost, Place, Script, arguments
from lenses.ci_only_test.sources import Sources
from lenses.readers.workflows import table

_VALUED = "--prefix -C --dir --cwd --workspace --filter -F --loglevel --reporter".split()
_OWN = "install i ci add audit pack publish config cache version link ls outdated prune rebuild dedupe set".split()


def scripts(tool: str, sources: Sources, words: list[str], place: Place) -> Iterator[Script]:
    valued = [*_VALUED, "-w"] if tool == "npm" else _VALUED
    given = arguments(words, valued, stop=tool != "npm")
    place = place.into(given.last("--prefix -C --dir --cwd", "."))
    words = [*given.words, *given.rest]
    wanted = given.values("--workspace --filter -F" + " -w" * (tool == "npm"))
    if words[:1] == ["workspace"]:
        wanted, words = words[1:2], words[2:]
    if not words or words[0] in _OWN:
        return
    if words[0] in ("exec", "dlx", "x"):
        yield Script(shlex.join(["npx", *words[1:]]), place)
        return
    if words[0] in ("run", "run-script"):
        words = arguments(words[1:], valued, stop=True).rest or [""]
    name, args = "test" if words[0] == "t" else words[0], [word for word in words[1:] if word != "--"]
    several = wanted or given.values("-r --recursive --workspaces -ws")
    paths = _members(sources, place, wanted) if several else [_manifest(sources, place)]
    paths = [path for path in paths if name in table(sources.data(path), "scripts")]
    for path in paths:
        yield from _script(sources, path, name, args, place)
    if not paths and not given.values("--if-present"):
        if tool == "npm" or several:
            raise Lost(f"no package.json has the script {name}")
        yield Script(shlex.join(words), place)


def several(sources: Sources, words: list[str], place: Place) -> Iterator[Script]:
    """npm-run-all, run-s and run-p, whose `*` stops at a colon."""
    path = _manifest(sources, place)
    for word in arguments(words, ()).words:
        pattern = re.escape(word.partition(" ")[0]).replace(r"\*\*", ".*").replace(r"\*", "[^:]*")
        for name in table(sources.data(path), "scripts"):
            if re.fullmatch(pattern, name):
                yield from _script(sources, path, name, [], place)


def _manifest(sources: Sources, place: Place) -> str:
    if path := sources.nearest(place, "package.json"):
        return path
    raise Lost("there is no tracked package.json")


def _members(sources: Sources, place: Place, wanted: list[str]) -> list[str]:
    top = posixpath.join(posixpath.dirname(_manifest(sources, place)), "")
    paths = [path for path in sources.files if fnmatchcase(path, f"{top}*/package.json")]
    paths = [path for path in paths if not re.search(r"node_modules/|fixtures?_*/", path)]
    sources.fetch(paths)

    def fits(path: str, pattern: str) -> bool:
        name = str(sources.data(path).get("name"))
        return fnmatchcase(name, pattern) or fnmatchcase(posixpath.dirname(path), place.path(pattern))

    return [path for path in paths if not wanted or any(fits(path, pattern) for pattern in wanted)]


def _script(sources: Sources, path: str, name: str, args: list[str], place: Place) -> Iterator[Script]:
    known = table(sources.data(path), "scripts")
    place = place.through(path)._replace(folder=posixpath.dirname(path))
    for key in (f"pre{name}", name, f"post{name}"):
        if key in known:
            yield Script(f"{known[key]} {shlex.join(args if key == name else [])}", place)
