"""`go test`. A shim hands it to the wrappers, which do the recording; every other subcommand goes straight on."""

from drain.results.model import RunnerReport, RunSetup
from drain.results.records import read_reports, write_shim
from drain.results.wrappers.install import install_wrappers

_SHIM = """\
case "$1" in
  -C) nd_subcommand=$3 ;;
  -C=*) nd_subcommand=$2 ;;
  *) nd_subcommand=$1 ;;
esac
if [ "$nd_subcommand" = test ]; then
  exec "$nd_shims/nightdesk-go_test" "$real" "$@"
fi"""


def prepare(setup: RunSetup, env: dict[str, str]) -> None:
    install_wrappers(setup, "go", ["go_test", "go_binary"])
    write_shim(setup, env, "go", _SHIM)
    # For a `go` that is not found by PATH. GODEBUG is in the key of every cached result, and of no cached build.
    settings = [env.get("GODEBUG"), f"nightdeskrun={setup.folder.name}"]
    env["GODEBUG"] = ",".join(filter(None, settings))


def read(setup: RunSetup) -> list[RunnerReport]:
    return read_reports(setup, "go")
