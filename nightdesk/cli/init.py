"""The `init` command: its flags, its questions on a terminal, and what it prints."""

import sys
import textwrap
from pathlib import Path
from typing import Any

import click
from msgspec import structs

from drain.child.agents import AGENTS
from fleet.config.settings import Project, Settings
from fleet.ecosystems.guesses import first_guess
from fleet.home import Home
from nightdesk import timer
from nightdesk.cli.common import command, current_home, json_option, out, out_json, say, table
from nightdesk.runtime import config
from nightdesk.setup.commands import try_projects
from nightdesk.setup.enrol import EnrolResult, enrol
from nightdesk.setup.options import ANY_TIMER, InitOptions, apply_options, find_offers, is_page_url
from nightdesk.setup.recipes import RecipeOffer, find_recipes, write_recipe
from nightdesk.tryout.project import Tryout

_WITHOUT_A_SANDBOX = (
    "Without one, your projects' tests, their dependencies and any agent run as you:\n"
    "they can read your keys and change any of your files."
)


@command("init")
@click.argument("paths", metavar="PATH...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--try", "run_now", is_flag=True, help="Run `setup` and `check`, and keep the guesses and recipes that fit."
)
@click.option("--notify", metavar="URL", multiple=True, help="Send the note to this Apprise URL, and a test note now.")
@click.option("--page-url", metavar="URL", help="The phone page's address, for the note's links.")
@click.option("--push/--no-push", default=None, help="Push verified work and open merge requests.")
@click.option("--agent", type=click.Choice(AGENTS), help="Let this coding agent take what no repair can fix.")
@click.option("--timer", type=click.Choice([ANY_TIMER, *timer.KINDS]), help="Install the nightly timer.")
@click.option("--sandbox/--no-sandbox", default=None, help="Without the sandbox, tests and agents run as you.")
@click.option("--no-input", is_flag=True, help="Ask nothing, even on a terminal.")
@json_option
def init(paths: tuple[Path, ...], run_now: bool, no_input: bool, as_json: bool, **flags: Any) -> None:
    """Write the config from repositories, or folders of them.

    In a folder, only repositories that you have committed to are enrolled. It guesses their `setup` and `check`, which
    run only with your yes or --try. On a terminal it then offers whatever is not yet set up. Running it again keeps
    your edits, and needs no PATH.
    """
    home = current_home()
    options = InitOptions(**flags)
    if not paths and not home.config.exists():
        raise click.UsageError("name a repository, or a folder of them, such as ~/code")
    result = enrol(home, list(paths))
    settings = config.load(home)
    named = {*result.already, *(project.name for project in result.enrolled)}
    projects = [project for project in settings.projects if project.name in named or not paths]
    names = [project.name for project in projects]
    may_ask = bool(settings.projects) and sys.stdin.isatty() and sys.stdout.isatty() and not (no_input or as_json)
    to_try = names if run_now else []
    if not as_json:
        _print_result(result)
        guessed = _print_guesses(projects)
        if guessed and not run_now and _agrees_to_try(may_ask=may_ask):
            to_try = [project.name for project in projects if project.name in guessed or project.check]
    if may_ask:
        options = _ask_for_options(home, settings, options)
    status = 0
    for notice in apply_options(home, options):
        say(notice.text)
        if notice.failed:
            status = 1
    tried = []
    for tryout in try_projects(home, to_try, say):
        tried.append(tryout)
        if not as_json:
            _print_tryout(tryout)
    # A recipe would only fail where the project's commands cannot run.
    unready = {tryout.name for tryout in tried if tryout.status == "missing" and tryout.check}
    recipes = find_recipes(home, [name for name in names if name not in unready], may_fetch=run_now)
    for offer in recipes:
        question = f"Run the recipe `{offer.name}` as a chore in {', '.join(offer.projects)}?"
        if offer.projects and (run_now or (may_ask and click.confirm(question))):
            write_recipe(home, offer)
    if as_json:
        out_json(structs.asdict(result) | {"tried": tried, "recipes": recipes})
    else:
        _print_recipes(recipes)
        out(f"\nThe config is {result.config}\n{_next_steps(settings, result)}")
    click.get_current_context().exit(status)


def _print_result(result: EnrolResult) -> None:
    if result.enrolled:
        rows = [[project.name, project.path] for project in result.enrolled]
        out(f"Enrolled:\n{_indented_table(rows)}")
    if result.already:
        out(f"Already enrolled: {', '.join(result.already)}")
    if result.left_out:
        rows = [[repository.path, repository.reason] for repository in result.left_out]
        out(f"Left out (name one directly to enrol it):\n{_indented_table(rows)}")


def _print_guesses(projects: list[Project]) -> list[str]:
    """Show the best guess for each clone that has no `check`, and return the names of those that have one."""
    rows = []
    for project in projects:
        if project.path and project.check is None:
            keys = first_guess(Path(project.path))
            rows += [[project.name, f"{key}: {value}"] for key, value in keys.items() if not getattr(project, key)]
    if rows:
        out(f"Guessed from their files:\n{_indented_table(rows)}")
    return list(dict.fromkeys(name for name, _ in rows))


def _agrees_to_try(*, may_ask: bool) -> bool:
    if may_ask and click.confirm("Run these now as a night would, try others if they fail, and keep what works?"):
        return True
    out("Nothing was run. No guess counts until `nightdesk init --try` keeps it, or you write it in the config.")
    return False


def _print_tryout(tryout: Tryout) -> None:
    lines = [f"{tryout.name}: {tryout.message}"]
    lines += [f"Wrote {key}: {getattr(tryout, key)}" for key in tryout.written]
    lines += tryout.left_out
    if tryout.mend:
        lines.append(tryout.mend)
    if not tryout.works:
        lines.append("Nothing was added to the config.")
    out("\n  ".join(lines))


def _print_recipes(recipes: list[RecipeOffer]) -> None:
    for offer in recipes:
        projects = ", ".join(offer.projects)
        if offer.written:
            out(f"The chore `{offer.name}` will run in {projects}.")
        elif projects:
            out(f"The recipe `{offer.name}` fits {projects}. `nightdesk init --try` makes it a chore.")
        for project, bot in offer.covered.items():
            out(f"The recipe `{offer.name}` is left out of {project}, where {bot} does that work.")
        for project, program in offer.missing.items():
            out(f"The recipe `{offer.name}` is left out of {project}: install {program}, and run `init` there again.")


def _indented_table(rows: list[list[str]]) -> str:
    return textwrap.indent(table(rows), "  ")


def _next_steps(settings: Settings, result: EnrolResult) -> str:
    if not settings.projects:
        return "No project is enrolled yet. Name a repository itself: nightdesk init PATH"
    if result.enrolled:
        return "Next: nightdesk doctor, nightdesk night --dry-run, nightdesk night"
    return "Next: nightdesk doctor"


def _ask_for_options(home: Home, settings: Settings, options: InitOptions) -> InitOptions:
    """Return `options` with the owner's answers added. Enter always means no."""
    offers = find_offers(home, settings, options)
    out("\nThe rest is optional. Enter skips a question.")
    if offers.notify:
        question = "Where should the note go? An Apprise URL, such as ntfys://ntfy.sh/TOPIC"
        urls = click.prompt(question, "", show_default=False)
        options = options._replace(notify=tuple(urls.split()))
    if offers.page_url:
        question = (
            "To answer from your phone, the note can link to `nightdesk serve`. Its address, as the phone sees it"
        )
        page_url = click.prompt(question, "", value_proc=_parse_page_url, show_default=False)
        options = options._replace(page_url=page_url)
    if offers.push and click.confirm("Push verified work, and open merge requests?"):
        options = options._replace(push=True)
    for agent in offers.agents:
        if click.confirm(f"Let {agent} take what no repair can fix, up to {settings.night.max_tries} tries a night?"):
            options = options._replace(agent=agent)
            break
    if offers.timer and click.confirm(f"Install a timer that runs the night at {settings.night.at}?"):
        options = options._replace(timer=ANY_TIMER)
    if offers.missing_sandbox:
        out(f"\nOn this machine {offers.missing_sandbox}.\n{_WITHOUT_A_SANDBOX}")
        options = options._replace(sandbox=not click.confirm("Run them without a sandbox all the same?"))
    return options


def _parse_page_url(answer: str) -> str:
    """Return the address that was typed, which may be empty. click asks again after a BadParameter."""
    url = answer.strip()
    if url and not is_page_url(url):
        raise click.BadParameter("it starts with http:// or https://")
    return url
