"""Finding GitHub Actions jobs that a stranger can start, and that run the stranger's code with secrets in reach."""

import re
from collections.abc import Iterator

from lenses.readers.workflows import LocatedText, Table, listed, load, table, texts, triggers, uses_secrets
from lenses.risk.model import Risk

# A stranger can cause these events, yet their jobs get the repository's secrets.
_PRIVILEGED_EVENTS = ("pull_request_target", "workflow_run", "issue_comment")
# The ways in which a workflow names a pull request's own commit.
_PULL_REQUEST_HEAD = re.compile(
    r"pull_request\.(head\.(sha|ref|repo)|merge_commit_sha)|github\.head_ref"
    r"|workflow_run\.head_(sha|branch|commit|repo)|\bpull/.*/(head|merge)"
    r"|outputs\.\w*head[-_]?(sha|ref)|\.head\.(sha|ref)"
)
_GIT_SWITCH = re.compile(r"\bgit (checkout|switch|merge|pull|reset)\b")
_COMMAND_THAT_RUNS_CODE = re.compile(
    r"(^|[;&|(]|\bsudo)\s*(\./|(npm|npx|pnpm|yarn|bun|node|make|just|tox|nox|pytest|uv|poetry|cargo|mvn"
    r"|gradle|bundle|rake|composer|dotnet|bash|sh|source|pre-commit|go (test|run|generate)"
    r"|docker (build|compose))(\s|$)"
    r"|python[\d.]* |pip3? install.* (\.|-r|-e)|[\w-]+/[\w./-]+(\s|$))",
    re.MULTILINE,
)
_ACTION_THAT_RUNS_CODE = re.compile(
    r"\./|docker/build-push-action|pre-commit/action|cypress-io/|gradle/gradle-build|goreleaser/"
)
# An `if:` that lets only trusted people, or reviewed code, through.
_CHECKS_CALLER = re.compile(
    r"author_association|\blabels?\b|head(\.repo|_repository)\.(full_name\s*==|fork\s*(==\s*false|!=\s*true))"
    r"|!\s*[\w.]+\.fork|==\s*[\w.]+head(\.repo|_repository)\.full_name|(actor|\.login)\s*=="
    r"|\.merged\b(?!\s*(!=|== false))"
    r"|workflow_run\.event\s*(==\s*'(push|release|schedule)'|!=\s*'pull_request')"
    r"|event_name\s*!=\s*'pull_request_target'"
    r"|outputs\.[\w-]*(permi|authori|allowed|member|trusted|approved)"
)
_BUILT_IN_TOKEN = re.compile(r"secrets\.GITHUB_TOKEN|github\.token")
_VARIABLE = re.compile(r"(?:env\.|\$\{?)(\w+)")


def find_exposed_jobs(text: str, path: str) -> Iterator[Risk]:
    """Yield a risk for each such job in one workflow file."""
    workflow = load(text, path)
    events = triggers(workflow)
    open_events = [event for event in _PRIVILEGED_EVENTS if event in events and _is_open_to_strangers(event, events)]
    if not open_events:
        return
    for name, value in table(workflow, "jobs").items():
        job = table(value)
        if _is_guarded(workflow, name) or not _has_secrets(workflow, job):
            continue
        checkout = _find_checkout_that_runs(workflow, job)
        if checkout:
            message = f"on {open_events[0]}, the job {name} runs a pull request's code with secrets in reach"
            yield Risk(checkout.line, f"job {name}", message)


def _is_open_to_strangers(event: str, events: Table) -> bool:
    """Whether a stranger can cause the event, given its filters.

    Only a maintainer can label a pull request, and a run that follows named branches is not meant for one.
    """
    options = table(events, event)
    if event == "workflow_run":
        return not options.get("branches") or any("*" in branch for branch in texts(options["branches"]))
    return listed(options.get("types")) != ["labeled"]


def _is_guarded(workflow: Table, job_name: str) -> bool:
    """Whether the job, or one that it waits for, checks who is calling or waits for an environment's approval."""
    names = [job_name]
    for name in names:  # The list grows as the jobs' needs are found.
        job = table(workflow, "jobs", name)
        if job.get("environment") or _CHECKS_CALLER.search(str(job.get("if", ""))):
            return True
        names += [str(need) for need in listed(job.get("needs")) if need not in names]
    return False


def _has_secrets(workflow: Table, job: Table) -> bool:
    """Whether the job can reach a secret. GitHub's own token counts unless the workflow has made it read-only."""
    permissions = job.get("permissions", workflow.get("permissions"))
    if permissions is None or any("write" in permission for permission in texts(permissions)):
        return True
    without_token = [LocatedText(_BUILT_IN_TOKEN.sub("", text)) for text in texts([workflow.get("env"), job])]
    return uses_secrets(*without_token)


def _find_checkout_that_runs(workflow: Table, job: Table) -> LocatedText | None:
    """Return the text that checks out the pull request, if that step or a later one runs any of its code."""
    checkout = None
    folder = ""
    for step in map(table, listed(job.get("steps"))):
        if _CHECKS_CALLER.search(str(step.get("if", ""))):
            continue
        if not checkout:
            env = table(workflow, "env") | table(job, "env") | table(step, "env")
            checkout = _find_checkout(step, env)
            folder = str(table(step, "with").get("path", "")).strip("./")
        uses_folder = not folder or any(folder in text for text in texts([step, job.get("defaults")]))
        if checkout and uses_folder and _runs_code(step):
            return checkout
    return None


def _runs_code(step: Table) -> bool:
    command = str(step.get("run", ""))
    action = str(step.get("uses", ""))
    return bool(_COMMAND_THAT_RUNS_CODE.search(command) or _ACTION_THAT_RUNS_CODE.match(action))


def _find_checkout(step: Table, env: Table) -> LocatedText | None:
    """Return the text with which this step checks out the pull request, or None if it does not."""
    if str(step.get("uses", "")).startswith("actions/checkout"):
        inputs = table(step, "with")
        for text in texts([inputs.get("ref"), inputs.get("repository")]):
            if _names_pull_request(text, env):
                return text
        return None
    command = step.get("run")
    if not isinstance(command, LocatedText):
        return None
    if "gh pr checkout" in command or (_GIT_SWITCH.search(command) and _names_pull_request(command, env)):
        return command
    return None


def _names_pull_request(text: str, env: Table) -> bool:
    """Whether the text names the pull request's commit, itself or through a variable."""
    values = [str(env[name]) for name in _VARIABLE.findall(text) if name in env]
    return any(_PULL_REQUEST_HEAD.search(each) for each in (text, *values))
