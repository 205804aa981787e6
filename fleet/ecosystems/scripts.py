"""What a project's own scripts and make targets would do, as far as their text shows."""

import re

from fleet.ecosystems.folder import Folder

_REWRITES = re.compile(
    r"--(fix|write|in-place|update-?[sS]napshots?)(?![\w=-])|\b(prettier|gofmt|goimports|gofumpt)\b[^&|;\n]* -\w*w\b"
    r"|\b(jest|vitest)\b[^&|;\n]* -u\b|\bgo (fmt|get|mod tidy)\b"
    r"|(\b(black|isort|cargo fmt)|\b(ruff|RUFF)\)? format)\s(?![^&|;\n]*--(check|diff))"
)
_WATCHES = re.compile(
    r"--watch(All)?(?![\w-]|[= ]false)|\b(nodemon|ptw|watchexec|cargo watch|vitest (watch|dev))\b"
    r"|\b(mocha|ava|tsc|vitest)\b[^&|;\n]* -w\b"
)
_LEAVES_THE_CHECKOUT = re.compile(r"\b(sudo|docker|podman|twine|codecov|coveralls|git push|(npm|cargo|uv) publish)\b")
# Bare tox and nox run every environment, and so does a line for each version of Python.
_MANY_ENVIRONMENTS = re.compile(r"\b[tn]ox\s*$|--python[ =]\S+(?s:.*)--python[ =]", re.MULTILINE)
_LINT_TARGET = re.compile(r"[\w-]*(lint|fmt|format|style|vet|flake8|mypy|ruff|clippy|shellcheck)[\w-]*")
_RULE = re.compile(r"^([^\s:=#][^:=#\n]*?)[ \t]*::?(?![:=])(.*)\n((?:\t.*\n|#.*\n|\n)*)", re.MULTILINE)


def runs_unattended(script: str) -> bool:
    """Whether a script ends by itself, rewrites no source, and needs or changes nothing outside its checkout."""
    return not any(pattern.search(script) for pattern in (_REWRITES, _WATCHES, _LEAVES_THE_CHECKOUT))


def make_commands(folder: Folder, *targets: str) -> list[str]:
    """Return `make TARGET` for the first of these targets that exists and can run unattended, or nothing.

    If the target first runs a lint, the command that passes over the lint follows.
    """
    text = folder.text("GNUmakefile") or folder.text("makefile") or folder.text("Makefile")
    rules: dict[str, str] = {}
    for names, prerequisites, recipe in _RULE.findall(text.replace("\\\n", " ") + "\n"):
        lines = [line.strip() for line in recipe.splitlines() if not re.match(r"\s*@?(#|echo [^&|;]*$)", line)]
        for name in names.split():
            rules[name] = "\n".join([rules.get(name, ""), f"make {prerequisites.partition('#')[0]}", *lines])
    for target in targets:
        if target not in rules:
            continue
        script = with_callees(rules, target, r"(?:\bmake|MAKE[)}]) (.*)")
        if runs_unattended(script) and not _MANY_ENVIRONMENTS.search(script):
            needed = " ".join(re.findall(r"^make (.*)", rules[target], re.MULTILINE)).split()
            skips = "".join(f"-o {name} " for name in needed if _LINT_TARGET.fullmatch(name))
            return list(dict.fromkeys([f"make {target}", f"make {skips}{target}"]))
    return []


def with_callees(scripts: dict[str, str], name: str, call: str) -> str:
    """Return a script's text, and that of each one that it leads to. The group of `call` holds the names called."""
    reached = [name]
    for caller in reached:  # The list grows on the way.
        for arguments in re.findall(call, scripts[caller]):
            called = dict.fromkeys(arguments.split())
            reached += [word for word in called if word in scripts and word not in reached]
    return "\n".join(scripts[name] for name in reached)
