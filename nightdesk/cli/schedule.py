"""The `schedule` command, which prints, installs or removes the timer."""

from pathlib import Path

import click

from nightdesk import timer
from nightdesk.cli.common import command, out, say
from nightdesk.cli.pausing import owners_gate
from nightdesk.runtime import config
from nightdesk.setup import config_edit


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
    chosen_kinds = [kind for kind, given in kinds.items() if given]
    if len(chosen_kinds) > 1:
        raise click.UsageError("give one of --systemd, --cron and --launchd")
    actions = [action for action in (install, remove, output) if action]
    if len(actions) > 1 or (remove and at):
        raise click.UsageError("give one of --install, --remove and --output, and no --at with --remove")
    kind = chosen_kinds[0] if chosen_kinds else None
    home = owners_gate("schedule").home
    if at is not None:
        config_edit.set_key(home, ["night", "at"], at)
    if install:
        out("\n".join(timer.install(home, config.load(home), kind)))
    elif remove:
        out("\n".join(timer.remove(home, kind)))
    else:
        preview = timer.preview(home, config.load(home), kind, output)
        _print_preview(preview, paths_only=output is not None)


def _print_preview(preview: timer.TimerPreview, *, paths_only: bool) -> None:
    for path, text in preview.files.items():
        out(str(path) if paths_only else f"# {path}\n{text}")
    for warning in preview.warnings:
        say(warning)
    say("This installed nothing. `nightdesk schedule --install` does.")
