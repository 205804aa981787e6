"""`schedule`."""

from pathlib import Path

import click

from nightdesk.cli.common import command, current_home, out, say
from nightdesk.cli.pausing import owners_gate


@command("schedule")
@click.option("--install", is_flag=True, help="Install the timer, or bring it up to date.")
@click.option("--remove", is_flag=True, help="Take the timer away.")
@click.option(
    "--output", type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help="Write the files there."
)
@click.option("--systemd", is_flag=True, help="A systemd user timer. Default: what is installed, or what is here.")
@click.option("--cron", is_flag=True, help="A line in your crontab.")
@click.option("--launchd", is_flag=True, help="A launchd agent.")
@click.option("--at", metavar="HH:MM", help="Set `night.at` in the config first.")
def schedule(install: bool, remove: bool, output: Path | None, at: str | None, **kinds: bool) -> None:
    """Print the timer that starts the night, or install or remove it."""
    from nightdesk import timer
    from nightdesk.runtime import config
    from nightdesk.setup import config_edit

    asked = [kind for kind, given in kinds.items() if given]
    if len(asked) > 1:
        raise click.UsageError("give one of --systemd, --cron and --launchd")
    if install + remove + bool(output) > 1 or (remove and at):
        raise click.UsageError("give one of --install, --remove and --output, and no --at with --remove")
    kind = next(iter(asked), None)
    home = owners_gate("schedule").home
    if at is not None:
        config_edit.set_key(home, ["night", "at"], at)
    if install or remove:
        out("\n".join(timer.install(home, config.load(home), kind) if install else timer.remove(home, kind)))
    else:
        _show(timer.choose(home, kind) or "systemd", output)


def _show(kind: str, output: Path | None) -> None:
    from fleet import files
    from nightdesk.runtime import config
    from nightdesk.timer import KINDS, plan

    home = current_home()
    wanted = plan.make(home, config.load(home))
    if output:
        wanted = wanted._replace(folder=output.absolute())
    for path, text in KINDS[kind].files(wanted).items():
        if output:
            files.replace(output / path.name, text.encode())
        out(str(output / path.name) if output else f"# {path}\n{text}")
    for warning in plan.gaps(wanted):
        say(warning)
    say("This installed nothing. `nightdesk schedule --install` does.")
