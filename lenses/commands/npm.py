"""The scripts of package.json that an npm, pnpm, yarn or bun command would run."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase

from fleet.shell.arguments import split_arguments
from lenses.commands.model import CallContext, CannotFollow, ShellScript
from lenses.commands.project_files import ProjectFiles
from lenses.readers.workflows import table

_FOLDER_FLAGS = "--prefix -C --dir --cwd"
_BUILT_IN = "install i ci add audit pack publish config cache version link ls outdated prune rebuild dedupe set".split()


def scripts(tool: str, files: ProjectFiles, words: list[str], context: CallContext) -> Iterator[ShellScript]:
    """Yield the shell scripts that `tool` would run with these arguments."""
    # To pnpm, -w is a switch that means the workspace's root.
    member_flags = "--workspace --filter -F -w" if tool == "npm" else "--workspace --filter -F"
    value_flags = f"{_FOLDER_FLAGS} {member_flags} --loglevel --reporter".split()
    given = split_arguments(words, value_flags, stop_at_operand=tool != "npm")
    context = context.in_folder(given.last(_FOLDER_FLAGS, "."))
    words = [*given.operands, *given.rest]
    member_patterns = given.values(member_flags)
    if words[:1] == ["workspace"]:  # yarn workspace NAME ...
        member_patterns = words[1:2]
        words = words[2:]
    if not words or words[0] in _BUILT_IN:
        return
    if words[0] in ("exec", "dlx", "x"):
        yield ShellScript(shlex.join(["npx", *words[1:]]), context)
        return
    if words[0] in ("run", "run-script"):
        words = split_arguments(words[1:], value_flags, stop_at_operand=True).rest or [""]
    name = "test" if words[0] == "t" else words[0]
    args = [word for word in words[1:] if word != "--"]
    in_members = bool(member_patterns) or given.has("-r --recursive --workspaces -ws")
    manifests = _member_manifests(files, context, member_patterns) if in_members else [_own_manifest(files, context)]
    manifests = [path for path in manifests if name in table(files.data(path), "scripts")]
    for manifest in manifests:
        yield from _script_with_hooks(files, manifest, context, name=name, args=args)
    if not manifests and not given.has("--if-present"):
        if tool == "npm" or in_members:
            raise CannotFollow(f"no package.json has the script {name}")
        yield ShellScript(shlex.join(words), context)  # The other tools run an installed program of that name.


def run_all_scripts(files: ProjectFiles, words: list[str], context: CallContext) -> Iterator[ShellScript]:
    """Yield the scripts that npm-run-all, run-s or run-p would run. In their patterns, `*` stops at a colon."""
    manifest = _own_manifest(files, context)
    for word in split_arguments(words, ()).operands:
        escaped = re.escape(word.partition(" ")[0])
        pattern = escaped.replace(r"\*\*", ".*").replace(r"\*", "[^:]*")
        for name in table(files.data(manifest), "scripts"):
            if re.fullmatch(pattern, name):
                yield from _script_with_hooks(files, manifest, context, name=name, args=[])


def _own_manifest(files: ProjectFiles, context: CallContext) -> str:
    path = files.find_upwards(context, "package.json")
    if not path:
        raise CannotFollow("there is no tracked package.json")
    return path


def _member_manifests(files: ProjectFiles, context: CallContext, patterns: list[str]) -> list[str]:
    """Return the package.json of each member of the workspace whose name or folder fits a pattern, or of all."""
    prefix = posixpath.join(posixpath.dirname(_own_manifest(files, context)), "")
    paths = [path for path in files.tracked if fnmatchcase(path, f"{prefix}*/package.json")]
    paths = [path for path in paths if not re.search(r"node_modules/|fixtures?_*/", path)]
    files.prefetch(paths)

    def fits(path: str, pattern: str) -> bool:
        name = str(files.data(path).get("name"))
        return fnmatchcase(name, pattern) or fnmatchcase(posixpath.dirname(path), context.path(pattern))

    if not patterns:
        return paths
    return [path for path in paths if any(fits(path, pattern) for pattern in patterns)]


def _script_with_hooks(
    files: ProjectFiles, manifest: str, context: CallContext, *, name: str, args: list[str]
) -> Iterator[ShellScript]:
    """Yield a script between its `pre` and `post` scripts, which get no arguments."""
    defined = table(files.data(manifest), "scripts")
    context = context.through(manifest)._replace(folder=posixpath.dirname(manifest))
    for key in (f"pre{name}", name, f"post{name}"):
        if key in defined:
            appended = shlex.join(args) if key == name else ""
            yield ShellScript(f"{defined[key]} {appended}", context)
