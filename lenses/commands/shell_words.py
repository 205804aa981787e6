"""Expands the variables of a shell word, as far as the commit tells. A value that cannot be known keeps its `$`."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from functools import partial

from fleet.shell.model import ASSIGNMENT
from lenses.commands.model import ROOT, CallContext, CannotFollow
from lenses.readers.limits import expanded

_PLAIN_WORD = re.compile(r"""[^\s$`'"\\]+""")
_VARIABLE = re.compile(
    r"""(?P<single_quoted>'[^'"]*')
    | "\$\{?[@*]\}?"
    | \$(?P<bare>[@*]|\w+)
    | \$\{(?P<braced>[@*]|\w+)(?::?[-=](?P<default>[^{}]*))?\}""",
    re.VERBOSE,
)
# The usual ways in which a script names a folder.
_SCRIPT_FOLDER = re.compile(r"""\$\(dirname (-- )?"?\$\{?(0|BASH_SOURCE(\[0\])?)\}?"?\)|\$\{0%/\*\}""")
_CHECKOUT_ROOT = re.compile(r"\$\(git rev-parse --show-toplevel\)|\$\{?(GITHUB_WORKSPACE|CI_PROJECT_DIR)\b\}?")
_CURRENT_FOLDER = re.compile(r"\$\(pwd( -P)?\)|\$\{?PWD\b\}?")
_CD_AND_PWD = re.compile(r"""\$\(cd "?([^"&;]+?)"? *(?:&&|;) *pwd(?: -P)?\)""")
_OTHER_SUBSTITUTION = re.compile(r"\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`")


def expand_word(word: str, context: CallContext, args: Sequence[str]) -> list[str]:
    """Return the arguments that one word becomes, without quotes. `args` are the values of `$1`, `$2` and so on."""
    if _PLAIN_WORD.fullmatch(word):  # Most words are, and the steps below are slow.
        return [word]
    value_of = partial(_variable_value, context=context, args=args)
    script_folder = posixpath.dirname(context.via[-1]) if context.via else ""

    def visited_folder(found: re.Match[str]) -> str:
        folder = expanded(_VARIABLE, value_of, found[1])
        return f"{ROOT}/{context.path(folder)}"

    word = _SCRIPT_FOLDER.sub(lambda _: f"{ROOT}/{script_folder}", word)
    word = _CHECKOUT_ROOT.sub(ROOT, word)
    word = _CD_AND_PWD.sub(visited_folder, word)
    word = _CURRENT_FOLDER.sub(lambda _: f"{ROOT}/{context.folder}", word)
    word = _OTHER_SUBSTITUTION.sub("$(...)", word)
    word = expanded(_VARIABLE, value_of, word)
    try:
        return shlex.split(word)
    except ValueError:
        raise CannotFollow("a variable holds a quote") from None


def _variable_value(found: re.Match[str], context: CallContext, args: Sequence[str]) -> str:
    if found["single_quoted"]:
        return found[0]
    name = found["bare"] or found["braced"]
    default = found["default"]
    if name in (None, "@", "*"):
        return shlex.join(args) or default or ""
    positional = {str(number): arg for number, arg in enumerate(args, 1)}
    value = positional.get(name, context.env.get(name))
    if value is None:
        return found[0] if default is None else default
    if ASSIGNMENT.match(found.string) and '"' not in found.string:
        return shlex.quote(value)  # The shell does not split the value of an assignment.
    return value or default or ""
