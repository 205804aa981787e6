"""The `demo` command: runs the demo, then prints its note and what to try next."""

import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import click

from nightdesk.cli.common import command, out, say
from nightdesk.demo.story import Demo


@command("demo")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
def demo(folder: Path | None) -> None:
    """Run three real nights on three made-up repositories.

    It all happens in DIR, by default a new temporary folder. Your own desk is not touched.
    """
    folder = folder.expanduser() if folder else Path(tempfile.mkdtemp(prefix="nightdesk-demo-"))
    result = Demo(folder, say).run()
    program = _program_name()
    out(f"\n{result.note}\n")
    for review in result.reviews:
        out(f"The branch {review.branch} is in {review.clone}")
    out(f"The report is {result.report}\n")
    out("Try next:")
    out(f"  export NIGHTDESK_HOME={shlex.quote(str(result.home.root))}")
    out(f"  {program} list")
    for review in result.reviews:
        out(f"  git -C {shlex.quote(str(review.clone))} diff main {review.branch}")
        out(f"  {program} decide merge {review.entry_id}")
    out(f"Then, for your own repositories:\n  unset NIGHTDESK_HOME\n  {program} init ~/code")


def _program_name() -> str:
    """Return how a shell can call nightdesk. `make demo` runs one that is not on the PATH."""
    if shutil.which("nightdesk"):
        return "nightdesk"
    return shlex.quote(str(Path(sys.executable).with_name("nightdesk")))
