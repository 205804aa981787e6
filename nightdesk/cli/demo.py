"""`demo`."""

import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import click

from nightdesk.cli.common import command, out, say
from nightdesk.demo.story import Story


@command("demo")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
def demo(folder: Path | None) -> None:
    """Run three real nights on three made-up repositories.

    It all happens in DIR, by default a new temporary folder. Your own desk is not touched.
    """
    ending = Story(folder.expanduser() if folder else Path(tempfile.mkdtemp(prefix="nightdesk-demo-")), say).play()
    out(f"\n{ending.note}\n")
    for _, clone, branch in ending.reviews:
        out(f"The branch {branch} is in {clone}")
    out(f"The report is {ending.report}\n\nTry next:\n  export NIGHTDESK_HOME={shlex.quote(str(ending.home.root))}")
    program = _how_to_call()
    out(f"  {program} list")
    for id, clone, branch in ending.reviews:
        out(f"  git -C {shlex.quote(str(clone))} diff main {branch}\n  {program} decide merge {id}")
    out(f"Then, for your own repositories:\n  unset NIGHTDESK_HOME\n  {program} init ~/code")


def _how_to_call() -> str:
    """`make demo` runs a nightdesk that is not on the PATH."""
    return "nightdesk" if shutil.which("nightdesk") else shlex.quote(str(Path(sys.executable).with_name("nightdesk")))
