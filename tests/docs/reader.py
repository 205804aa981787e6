"""A reader of one page, who does what each example says in a scratch home. docs/testing.md has the conventions."""

import json
import os
import re
import runpy
import subprocess
import tomllib
from pathlib import Path

import yaml
from click.testing import CliRunner

from fleet.home import Home
from nightdesk.cli import cli
from nightdesk.runtime import config
from scripts.generate import ROOT
from tests.docs import shell

NTFY = "ntfys://ntfy.example.org"
PROJECTS = "projects: [~/code/site, ~/code/api]\n"


class Reader:
    """`ntfy` is the address on loopback that takes the place of the examples' server."""

    def __init__(self, ntfy):
        self.home = Home.locate()
        self.ntfy = ntfy
        self.token = "TOKEN"
        self.unused = []

    def follow(self, blocks):
        for block in blocks:
            check = getattr(self, f"_{block.language}", None)
            if block.file and (ROOT / block.file).is_file() and block.language == "text":
                assert block.text == (ROOT / block.file).read_text()
            elif block.file and block.language != "python" and block.file != "config.yaml":
                self._save(block)
            else:
                assert check, f"nothing checks this block:\n{block.text}"
                check(block)
        assert not self.unused, "no example runs after these files"

    def type(self, line):
        """What the command prints on stdout and stderr, and its status. nightdesk runs in this process if it can."""
        line = re.sub(r"\bTOKEN\b", self.token, line.replace(NTFY, self.ntfy))
        program, *args = words = [os.path.expanduser(word) for word in shell.words(line)]  # noqa: PTH111
        self.unused.clear()
        if program == "cd" and len(args) == 1:
            os.chdir(args[0])
            return "", 0
        if program == "nightdesk" and "$" not in line and not any(map(shell.is_operator, words)):
            result = CliRunner().invoke(cli, args, prog_name=program, catch_exceptions=False)
            assert not (self.home.logs / "bugs.log").exists(), result.output
            return result.output, result.exit_code
        ran = subprocess.run(["bash", "-c", line], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        return ran.stdout, ran.returncode

    def do(self, *lines):
        for line in lines:
            output, status = self.type(line)
            assert status == 0, f"{line}\n{output}"

    def _sh(self, block):
        lines = shell.lines(block.text)
        if all(shell.can_run(line.replace(NTFY, "")) for line in lines):
            self.do(*lines)
        else:
            for line in lines:
                shell.parse(line)

    def _console(self, block):
        before, *steps = re.split(r"^\$ ", block.text.replace("\\\n", ""), flags=re.MULTILINE)
        assert not before, "a console block starts with `$ `"
        for step in steps:
            line, _, shown = step.partition("\n")
            assert shell.can_run(line.replace(NTFY, "")), f"a test cannot run this: {line}"
            output, status = self.type(line)
            output = re.sub(r" +$", "", output.replace(str(Path.home()), "/home/you"), flags=re.MULTILINE)
            pattern = "".join(map(_pattern, shown.splitlines()))
            match = re.fullmatch(pattern.replace("TOKEN", r"(?P<token>\S+)", 1), output)
            assert match, f"$ {line}\n{output}\nis not what the page shows:\n{shown}"
            stated = re.search(r"# exits (\d)", line)
            assert status == (int(stated[1]) if stated else 0), line
            self.token = match.groupdict().get("token", self.token)

    def _yaml(self, block):
        text = block.text if re.search("^projects:", block.text, re.MULTILINE) else PROJECTS + block.text
        config.parse(text, self.home)
        if block.file:
            assert not re.search("://|@", block.text.replace(NTFY, "")), "a config that is used names no other machine"
            added = yaml.load(block.text.replace(NTFY, self.ntfy), yaml.BaseLoader)
            self.home.config.write_text(yaml.dump(yaml.load(self.home.config.read_text(), yaml.BaseLoader) | added))

    def _json(self, block):
        value = json.loads(block.text)
        for hook in re.findall(r'"command": (".*?")', block.text):
            self.do(json.loads(hook).removesuffix(" || true"))
        if "findings" in value:
            self._as_a_lens(block.text, value["findings"])

    def _as_a_lens(self, text, findings):
        Path("answer.json").write_text(text)
        lenses = {"shown": {"command": ["cat", str(Path("answer.json").absolute())]}}
        Path("apart").mkdir()
        Path("apart/config.yaml").write_text(f"{PROJECTS}sandbox: off\nlenses: {json.dumps(lenses)}\n")
        output, _ = self.type("nightdesk scan --home apart --class shown")
        assert all(finding["message"] in output for finding in findings), output

    def _toml(self, block):
        """An entry point is installed as pip would, and its lens must then scan."""
        for group, points in tomllib.loads(block.text)["project"]["entry-points"].items():
            Path("example-1.dist-info").mkdir()
            Path("example-1.dist-info/METADATA").write_text("Name: example\nVersion: 1\n")
            listed = "".join(f"{name} = {target}\n" for name, target in points.items())
            Path("example-1.dist-info/entry_points.txt").write_text(f"[{group}]\n{listed}")
            for name in points:
                output, status = self.type(f"PYTHONPATH=$PWD nightdesk scan ~/code/site --class {name} --json")
                assert (status, json.loads(output)["skipped"]) == (0, []), output

    def _python(self, block):
        path = Path(block.file or "example.py")
        path.write_text(block.text)
        for name, value in runpy.run_path(str(path)).items():
            if name.startswith("test_"):
                value()

    def _save(self, block):
        path = Path(block.file.replace("HOME/", f"{self.home.root}/")).expanduser()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(block.text)
        self.unused.append(block.file)


def _pattern(shown):
    return r"(?:.*\n)*?" if shown == "..." else re.escape(shown).replace(re.escape("..."), ".*") + "\n"
