"""`cargo test`. A shim hands cargo to the wrappers, which do the recording and keep each checkout's build apart."""

from drain.results.model import RunnerReport, RunSetup
from drain.results.records import read_reports, write_shim
from drain.results.wrappers.cargo_setup import BUILD_FOLDER_VARIABLES, private_build_folder
from drain.results.wrappers.install import install_wrappers

_SHIM = 'exec "$nd_shims/nightdesk-cargo_test" "$real" "$@"'


def prepare(setup: RunSetup, env: dict[str, str]) -> None:
    install_wrappers(setup, "cargo", ["cargo_test", "cargo_binary", "cargo_rustdoc"])
    write_shim(setup, env, "cargo", _SHIM)
    for name in BUILD_FOLDER_VARIABLES:
        if env.get(name):
            env[name] = private_build_folder(setup.checkout, setup.checkout, env[name])


def read(setup: RunSetup) -> list[RunnerReport]:
    return read_reports(setup, "cargo")
