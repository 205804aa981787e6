"""Guesses for Go and Cargo projects. Their tests build the code, so only a project with no test needs a build."""

import re
import shlex

from fleet.ecosystems.folder import Folder
from fleet.ecosystems.managers import Manager
from fleet.ecosystems.model import Guess
from fleet.ecosystems.scripts import make_commands


def go_guesses(folder: Folder, manager: Manager | None) -> list[Guess]:
    needs_modules = "require" in folder.text("go.mod") and not folder.has("vendor/modules.txt")
    setup = manager.install if manager and needs_modules else None
    # `./...` stops at the edge of a module, so each module of a workspace is named.
    modules = re.findall(r"^(?:use)?\s*(\.[\w./-]*)\s*(?://.*)?$", folder.text("go.work"), re.MULTILINE)
    packages = shlex.join(f"{module.rstrip('/')}/..." for module in modules or ["."])
    tests = make_commands(folder, "test", "tests")
    if folder.has("**/*_test.go"):
        tests += [f"go test {packages}", f"go test -vet=off {packages}"]
        return [Guess(setup, test) for test in tests]
    builds = [f"go vet {packages}", f"go build -o /dev/null {packages}"]
    return [Guess(setup, check, runs_tests=check in tests) for check in [*tests, *builds]]


def cargo_guesses(folder: Folder, manager: Manager) -> list[Guess]:
    manifest = folder.toml("Cargo.toml")
    test = "cargo test --workspace" if "workspace" in manifest else "cargo test"
    checks = [*make_commands(folder, "test", "tests"), test]
    if "features" in manifest:
        checks.append(f"{test} --all-features")
    checks.append("cargo test --tests")  # It builds no example, and no member that is not a default one.
    sources = (folder.text(name) for name in folder.glob("**/*.rs") if not name.startswith("target/"))
    has_tests = any(re.search(r"test[\](]|```|include_str!", source) for source in sources)
    if not has_tests:
        checks = ["cargo check"]
    setups = dict.fromkeys([manager.install, "cargo fetch"])
    return [Guess(setup, check, runs_tests=has_tests, family=manager.name) for setup in setups for check in checks]
