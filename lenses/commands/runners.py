"""The test runners that are known, with their test files and the meaning of their flags."""

from typing import NamedTuple

PYTHON_TEST = r"(^|/)(test_[^/]*|[^/]*_test)\.py$"
JAVASCRIPT_TEST = r"([._-](test|spec|cy)|(^|/)(__tests__|tests?)/.*)\.[cm]?[jt]sx?$"
FLAGS_THAT_RUN_NOTHING = (
    "--help -h --version --collect-only --co --no-run --list -list --listTests --fixtures --setup-plan"
)
# The narrowing and widening flags that take no value.
_SWITCHES = frozenset(
    """-short --lib --bins --doc --tests --all-features --no-default-features --ignored --include-ignored
    --doctest-modules""".split()
)


class RunnerSyntax(NamedTuple):
    """How to read one runner's command line. Each list of flags is separated by spaces."""

    family: str
    """Runners of one family run the same tests, as pytest and unittest do."""
    test_files: str = ""
    """A regular expression for the paths of its tests. Empty if they cannot be told."""
    narrowing: str = ""
    """Flags that make it run fewer tests."""
    widening: str = ""
    """Flags that make it run more tests, or other ones."""
    other_value_flags: str = ""

    def value_flags(self) -> set[str]:
        return set(f"{self.narrowing} {self.widening} {self.other_value_flags}".split()) - _SWITCHES


_CARGO = RunnerSyntax(
    "cargo",
    narrowing="--test --bin --example --exclude -E --skip --lib --bins --doc --tests",
    widening="--features -F --all-features --no-default-features --ignored --include-ignored --target",
    other_value_flags="-p --package --manifest-path --profile -P --cargo-profile -j --jobs --color --test-threads "
    "--partition --status-level --final-status-level --failure-output --target-dir --config --retries -Z",
)
_KNOWN_BY_NAME_ONLY = (
    "ava, ctest, cypress run, bun test, deno test, dotnet test, mix test, swift test, dart test, flutter test"
).split(", ")
RUNNERS = {
    "pytest": RunnerSyntax(
        "python",
        PYTHON_TEST,
        narrowing="-k -m --deselect",
        widening="--doctest-modules --doctest-glob",
        other_value_flags="-n --numprocesses -p -c -o -W -r --cov-report --cov-config --junitxml --junit-xml --tb "
        "--maxfail --durations --timeout --rootdir --basetemp --color --dist --ignore --ignore-glob --cov-fail-under "
        "--reruns",
    ),
    "unittest": RunnerSyntax(
        "python", PYTHON_TEST, narrowing="-k -p --pattern", other_value_flags="-s --start-directory -t"
    ),
    "go test": RunnerSyntax(
        "go",
        r"_test\.go$",
        narrowing="-run -skip -short",
        widening="-tags -fuzz -bench",
        other_value_flags="-timeout -count -coverprofile -covermode -coverpkg -parallel -o -ldflags -shuffle -cpu -mod "
        "-fuzztime",
    ),
    "cargo test": _CARGO,
    "cargo nextest run": _CARGO,
    "jest": RunnerSyntax(
        "jest",
        JAVASCRIPT_TEST,
        narrowing="-t --testNamePattern --selectProjects",
        widening="-c --config",
        other_value_flags="--maxWorkers --reporters",
    ),
    "vitest": RunnerSyntax(
        "vitest",
        JAVASCRIPT_TEST,
        narrowing="-t --testNamePattern --project",
        widening="-c --config",
        other_value_flags="--reporter --shard",
    ),
    "mocha": RunnerSyntax(
        "mocha",
        JAVASCRIPT_TEST,
        narrowing="-g --grep",
        widening="--config",
        other_value_flags="-r --require -R --reporter -t --timeout",
    ),
    "node --test": RunnerSyntax(
        "node", JAVASCRIPT_TEST, narrowing="--test-name-pattern", other_value_flags="--import --require --test-reporter"
    ),
    "playwright test": RunnerSyntax(
        "playwright",
        JAVASCRIPT_TEST,
        narrowing="-g --grep --project",
        widening="-c --config",
        other_value_flags="--reporter --workers",
    ),
    "bats": RunnerSyntax("bats", r"\.bats$", narrowing="-f --filter", other_value_flags="-j --jobs -F --formatter"),
    "rspec": RunnerSyntax("rspec", r"_spec\.rb$", narrowing="-t --tag -e", other_value_flags="-f --format -o --out -r"),
    "phpunit": RunnerSyntax(
        "phpunit", r"Test\.php$", narrowing="--filter --group --testsuite", widening="-c --configuration"
    ),
    **{name: RunnerSyntax(name) for name in _KNOWN_BY_NAME_ONLY},
}


def runner_name(words: list[str]) -> str | None:
    """Return the key in RUNNERS with which this command starts, or None if it is no known runner."""
    for name in RUNNERS:
        name_words = name.split()
        if words[: len(name_words)] == name_words:
            return name
    return None
