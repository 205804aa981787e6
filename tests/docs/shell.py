"""Shell examples taken apart, and checked without being run."""

import re
import shlex
import subprocess
from contextlib import chdir

import click

from nightdesk.cli import cli
from scripts.generate import ROOT

_RUNNABLE = {"nightdesk", "git", "cd", "echo", "chmod", "cat", "sed"}
_OUTSIDE = {"sudo", "pipx", "uv", "claude", "codex", "dask", "export", "read", "eval", "source", "npm", "copier"}
_NEVER_END = {"serve", "mcp"}
_ASSIGNMENT = re.compile(r"\w+=")


def lines(text):
    return [line for line in text.replace("\\\n", "").splitlines() if line.strip() and not line.startswith("#")]


def words(line):
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    return list(lexer)


def is_operator(word):
    return bool(re.fullmatch(r"[&|;<>()]+", word))


def commands(line):
    """The simple commands of a line, less their variables and redirections."""
    found, redirected = [[]], False
    for word in words(line):
        if is_operator(word):
            redirected = word[0] in "<>"
            found += [] if redirected else [[]]
        elif not redirected and (found[-1] or not _ASSIGNMENT.match(word)):
            found[-1].append(word)
    return list(filter(None, found))


def can_run(line):
    """Not if it installs something, names another machine, or waits for ever."""
    for program, *args in commands(line):
        never_ends = program == "nightdesk" and _NEVER_END & set(args[:1]) and not {"--link", "--rotate-key"} & {*args}
        if program not in _RUNNABLE or never_ends or "--remote" in args:
            return False
    return "://" not in line and "_NIGHTDESK_COMPLETE" not in line


def parse(line):
    subprocess.run(["bash", "-n", "-c", line], check=True)
    for program, *args in commands(line):
        if program in ("nightdesk", ".venv/bin/nightdesk"):
            _parse_ours(args)
        elif program == "make":
            targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
            assert {arg for arg in args if "=" not in arg} <= set(targets), line
        elif re.fullmatch(r"(\.venv/bin/)?(python3?|pytest)", program):
            _find_script(args)
        elif "nightdesk" in args[1:] and "--" in args:
            _parse_ours(args[args.index("--") + 2 :])
        else:
            assert program in _RUNNABLE | _OUTSIDE | {"true"} or (ROOT / program).is_file(), f"unknown: {program}"


def _parse_ours(args):
    if args:
        with chdir(ROOT), cli.make_context("nightdesk", list(args)) as top:
            _, command, rest = cli.resolve_command(top, cli.make_parser(top).parse_args(list(args))[1])
            command.make_context(command.name, rest, top).close()


def _find_script(args):
    if args[:1] == ["-m"] and args[1] != "pytest":
        module = ROOT / args[1].replace(".", "/")
        assert module.with_suffix(".py").is_file() or (module / "__main__.py").is_file(), args
    for arg in args:
        assert not arg.startswith(("benchmarks/", "scripts/", "tests/")) or (ROOT / arg.partition("::")[0]).exists()


def unknown_words(span):
    """In a mention such as `decide --json`, which may leave out what a call needs."""
    name, *rest = span.removeprefix("nightdesk ").split() or [""]
    top = click.Context(cli)
    command = cli.get_command(top, name)
    if not command:
        return [name] if span.startswith("nightdesk ") and name.islower() and not name.startswith("-") else []
    flags = {flag for param in command.get_params(top) for flag in [*param.opts, *param.secondary_opts]}
    return [word for word in rest if re.fullmatch(r"--[a-z-]+", word) and word not in flags]
