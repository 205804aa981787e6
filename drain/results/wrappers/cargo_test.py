"""Stands in front of cargo: has test binaries and doctests started by their wrappers, and records build errors.

The unit is the whole workspace, named by its manifest. An error in any target stops every test, and that target may
have no test of its own by which to see it mended.
"""

import fcntl
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

from drain.results.wrappers.cargo_setup import CargoCall, option_values, private_build_folder, without_option
from drain.results.wrappers.job import (
    Excerpt,
    RecordWriter,
    WatchedProgram,
    WrappedRun,
    ask,
    become,
    decode,
    is_inside_test,
    show,
)

BUILD_VARIABLE = "NIGHTDESK_CARGO_BUILD"

_RUNS_WHAT_IT_BUILDS = ("test", "run", "bench", "nextest")
_RUNS_NO_TESTS = {"--no-run", "--list", "-h", "--help"}
_FIRST_WITH_CONFIG_OPTION = (1, 63)
_BAD_USAGE = 1  # Every other error is 101.
_COLORS = re.compile(r"\x1b\[[0-9;]*m")


def main(run: WrappedRun, args: list[str]) -> int:
    cargo = args[0]
    call = CargoCall(args[1:])
    if call.subcommand not in _RUNS_WHAT_IT_BUILDS or is_inside_test():
        become(args)
    workspace = _describe_workspace(cargo, call)
    _keep_build_private(run, call, workspace)
    runs_no_tests = call.subcommand != "test" or _RUNS_NO_TESTS & {*call.options, *call.for_tests}
    if runs_no_tests or call.has_own_runner() or not _has_config_option(cargo, call):
        become([cargo, *call.before, call.subcommand, *call.options, *call.for_tests])
    manifests = option_values(call.options, "--manifest-path") or ["Cargo.toml"]
    root = Path(workspace.get("workspace_root") or Path(manifests[-1]).absolute().parent)
    formats = ",".join(option_values(call.options, "--message-format"))
    rustdoc = os.environ.pop("RUSTDOC", None) or call.setting("build", "rustdoc") or "rustdoc"
    build = _Build(run, root, rustdoc, shows_json="json" in formats)
    call.options = _json_options(call.options, formats)
    _add_wrappers(run, call)
    records = RecordWriter(run)
    program = WatchedProgram([cargo, *call.before, "test", *call.options, *call.for_tests])
    for stream, line in program.lines():
        if build.has_ended or not build.read(line):
            show(stream, line)
    status = program.wait()
    has_failed = bool(status) and not build.has_succeeded
    if has_failed and status != _BAD_USAGE:
        message = str(build.errors) or str(build.cargo_errors)
        records.case(build.unit, build.unit, "failed", file=build.file, message=message, is_build_error=True)
    records.end(stopped_early=has_failed or status < 0)
    return status


def read_build() -> dict[str, Any]:
    """Return, in a wrapper that cargo started, what the build made. It waits until all of that has been written."""
    with Path(os.environ.pop(BUILD_VARIABLE)).open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        build: dict[str, Any] = json.load(file)
    return build


class _Build:
    """Reads cargo's JSON messages up to the end of the build, and tells the other wrappers what each binary is."""

    def __init__(self, run: WrappedRun, root: Path, rustdoc: str, *, shows_json: bool) -> None:
        self.unit = run.relative(root / "Cargo.toml") or "Cargo.toml"
        self.has_ended = False
        self.has_succeeded = False
        self.errors = Excerpt()
        self.cargo_errors = Excerpt()
        self.file: str | None = None
        self._run = run
        self._root = root
        self._shows_json = shows_json
        self._binaries: dict[str, object] = {}
        self._summary = {"unit": self.unit, "rustdoc": rustdoc, "binaries": self._binaries}
        path = run.new_file("build")
        self._summary_file = path.open("w")
        fcntl.flock(self._summary_file, fcntl.LOCK_EX)
        os.environ[BUILD_VARIABLE] = str(path)

    def read(self, line: bytes) -> bool:
        """Take in a line, and return whether it is a message that the owner did not ask to see."""
        message = _parse_message(line)
        if not message:
            text = _COLORS.sub("", decode(line))
            if text.startswith("error") or self.cargo_errors.lines:
                self.cargo_errors.add(text)
            return False
        if message["reason"] == "compiler-message":
            self._read_diagnostic(message["message"])
        elif message["reason"] == "compiler-artifact" and message["executable"]:
            binary = os.path.realpath(message["executable"])
            self._binaries[binary] = {"manifest": message["manifest_path"], **message["target"]}
        elif message["reason"] == "build-finished":
            self.has_succeeded = message["success"]
            self.has_ended = message["success"]
            self._publish()
        return not self._shows_json

    def _publish(self) -> None:
        if not self._summary_file.closed:
            with self._summary_file:
                json.dump(self._summary, self._summary_file)

    def _read_diagnostic(self, diagnostic: dict[str, Any]) -> None:
        rendered = diagnostic["rendered"] or ""
        if not self._shows_json:
            show(sys.stderr.buffer, rendered.encode(errors="replace"))
        if diagnostic["level"] != "error" or self.errors.lines:
            return
        for line in _COLORS.sub("", rendered).splitlines():
            self.errors.add(line)
        places = [span["file_name"] for span in diagnostic["spans"] if span["is_primary"]]
        self.file = self._run.relative(self._root / places[0]) if places else None


def _parse_message(line: bytes) -> dict[str, Any] | None:
    if not line.startswith(b'{"reason":'):
        return None
    try:
        message: dict[str, Any] = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return message


def _has_config_option(cargo: str, call: CargoCall) -> bool:
    toolchain = [arg for arg in call.before[:1] if arg.startswith("+")]
    number = re.match(r"cargo (\d+)\.(\d+)", ask([cargo, *toolchain, "--version"]) or "")
    return number is not None and (int(number[1]), int(number[2])) >= _FIRST_WITH_CONFIG_OPTION


def _describe_workspace(cargo: str, call: CargoCall) -> dict[str, Any]:
    """Return what `cargo metadata` says, or nothing if the manifests are broken."""
    command = [cargo, *call.before, "metadata", "--no-deps", "--offline", "--format-version=1"]
    for name in ("--manifest-path", "--config"):
        command += [f"{name}={value}" for value in option_values(call.options, name)]
    workspace: dict[str, Any] = json.loads(ask(command) or "{}")
    return workspace


def _keep_build_private(run: WrappedRun, call: CargoCall, workspace: dict[str, Any]) -> None:
    """Move a build that would lie outside the checkout. Cargo goes by times, and would take another commit's."""
    for given in option_values(call.options, "--target-dir"):
        private = private_build_folder(run.checkout, Path.cwd(), given)
        call.options = [*without_option(call.options, "--target-dir"), "--target-dir", private]
    folders = {"CARGO_TARGET_DIR": workspace.get("target_directory")}
    if call.setting("build", "build-dir"):
        folders["CARGO_BUILD_BUILD_DIR"] = workspace.get("build_directory")
    for variable, folder in folders.items():
        if folder and not run.relative(Path(folder)):
            os.environ[variable] = private_build_folder(run.checkout, Path.cwd(), folder)


def _json_options(options: list[str], formats: str) -> list[str]:
    """Return the owner's options, changed so that cargo's messages come as JSON."""
    if "json" in formats:
        return options
    wanted = "json-diagnostic-short" if formats == "short" else "json"
    return [*without_option(options, "--message-format"), f"--message-format={wanted}"]


def _add_wrappers(run: WrappedRun, call: CargoCall) -> None:
    """Add the options that start the wrappers. A `--config` after the subcommand would void those before it."""
    runner = json.dumps([run.wrapper("cargo_binary")], ensure_ascii=False)
    rustdoc = json.dumps(run.wrapper("cargo_rustdoc"), ensure_ascii=False)
    place = call.options if option_values(call.options, "--config") else call.before
    place += [f"--config=target.'cfg(all())'.runner={runner}", f"--config=build.rustdoc={rustdoc}"]
    if "--no-fail-fast" not in call.options:
        call.options.append("--no-fail-fast")
