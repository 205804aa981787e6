"""Writing a requirements file again with the command that its header names."""

import posixpath
import re
import shlex

from drain.workspace.scratch import Scratch
from fleet.shell.arguments import split_arguments
from lenses.advisory.formats.requirements import generating_command, header_of

_INDEX_LINES = re.compile(
    r"^(?:--(?:index-url|extra-index-url|find-links|trusted-host)\b.*\n)+(?:\r?\n)?", re.MULTILINE
)
_OUTPUT_FLAGS = "-o --output-file"
_UPGRADE_FLAGS = ("-U", "--upgrade")
SOURCE_SUFFIXES = (".in", ".toml", "setup.py", "setup.cfg")


def regenerate(scratch: Scratch, path: str, program: str, options: str = "") -> None:
    """Run the header's command with `program` as its first word. The header and the index options stay as they were."""
    old_text = scratch.view.text(path)
    words = [word for word in generating_command(old_text)[1:] if word not in _UPGRADE_FLAGS]
    output = split_arguments(words, _OUTPUT_FLAGS.split()).last(_OUTPUT_FLAGS)
    folder = _folder_of_run(scratch, path, words, output)
    if not output:
        words.append(f"--output-file={posixpath.relpath(path, folder or '.')}")
    enter = f"cd ./{shlex.quote(folder)} || exit; " if folder else ""
    scratch.require(f"{enter}{program} {shlex.join(words)} --quiet {options}")
    text = scratch.read(path)
    body = _INDEX_LINES.sub("", text.removeprefix(header_of(text)))
    scratch.write(path, header_of(old_text).replace("\r", "") + "".join(_INDEX_LINES.findall(old_text)) + body)


def _folder_of_run(scratch: Scratch, path: str, words: list[str], output: str) -> str:
    """Return the folder in which the command was run: the top, or the file's own."""
    if output:
        return "" if posixpath.normpath(output) == path else posixpath.dirname(path)
    sources = [posixpath.normpath(word) for word in words if word.endswith(SOURCE_SUFFIXES)]
    folder = posixpath.dirname(path)
    if "export" in words or (sources and not scratch.view.has(posixpath.join(folder, sources[0]))):
        return ""
    return folder
