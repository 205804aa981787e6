"""Jobs that a stranger can start, which check out the stranger's code and run it with secrets in reach."""

import re
from collections.abc import Iterator

from lenses.readers.workflows import Table, Text, listed, load, table, texts, triggers, uses_secrets

_EVENTS = ("pull_request_target", "workflow_run", "issue_comment")
_HEAD = re.compile(
    r"pull_request\.(head\.(sha|ref|repo)|merge_commit_sha)|github\.head_ref"
    r"|workflow_run\.head_(sha|branch|commit|repo)|\bpull/.*/(head|merge)"
    r"|outputs\.\w*head[-_]?(sha|ref)|\.head\.(sha|ref)"
)
_SWITCH = re.compile(r"\bgit (checkout|switch|merge|pull|reset)\b")
_RUNS_CODE = re.compile(
    r"(^|[;&|(]|\bsudo)\s*(\./|(npm|npx|pnpm|yarn|bun|node|make|just|tox|nox|pytest|uv|poetry|cargo|mvn"
    r"|gradle|bundle|rake|composer|dotnet|bash|sh|source|pre-commit|go (test|run|generate)"
    r"|docker (build|compose))(\s|$)"
    r"|python[\d.]* |pip3? install.* (\.|-r|-e)|[\w-]+/[\w./-]+(\s|$))",
    re.MULTILINE,
)
_BUILDS = re.compile(r"\./|docker/build-push-action|pre-commit/action|cypress-io/|gradle/gradle-build|goreleaser/")
_VETTED = re.compile(
    r"author_association|\blabels?\b|head(\.repo|_repository)\.(full_name\s*==|fork\s*(==\s*false|!=\s*true))"
    r"|!\s*[\w.]+\.fork|==\s*[\w.]+head(\.repo|_repository)\.full_name|(actor|\.login)\s*=="
    r"|\.merged\b(?!\s*(!=|== false))"
    r"|workflow_run\.event\s*(==\s*'(push|release|schedule)'|!=\s*'pull_request')"
    r"|event_name\s*!=\s*'pull_request_target'"
    r"|outputs\.[\w-]*(permi|authori|allowed|member|trusted|approved)"
)


def jobs(text: str, path: str) -> Iterator[tuple[int, str, str]]:
    workflow = load(text, path)
    events = triggers(workflow)
    if not (event := next((name for name in _EVENTS if name in events and _is_open(name, events)), None)):
        return
    for name, value in table(workflow, "jobs").items():
        job = table(value)
        if not _is_vetted(workflow, name) and _has_secrets(workflow, job) and (at := _runs_head(workflow, job)):
            yield at.line, f"job {name}", f"on {event}, the job {name} runs a pull request's code with secrets in reach"


def _is_open(event: str, events: Table) -> bool:
    """Only a maintainer can label a pull request, and a run that follows named branches is not meant for one."""
    options = table(events, event)
    if event == "workflow_run":
        return not options.get("branches") or any("*" in text for text in texts(options["branches"]))
    return listed(options.get("types")) != ["labeled"]


def _is_vetted(workflow: Table, name: str) -> bool:
    """Whether the job, or one that it waits for, asks who is calling or waits for an approval."""
    names = [name]
    for current in names:
        job = table(workflow, "jobs", current)
        if job.get("environment") or _VETTED.search(str(job.get("if", ""))):
            return True
        names += [str(need) for need in listed(job.get("needs")) if need not in names]
    return False


def _has_secrets(workflow: Table, job: Table) -> bool:
    """A token counts unless the workflow has made it read-only."""
    permissions = job.get("permissions", workflow.get("permissions"))
    if permissions is None or any("write" in text for text in texts(permissions)):
        return True
    others = (re.sub(r"secrets\.GITHUB_TOKEN|github\.token", "", text) for text in texts([workflow.get("env"), job]))
    return uses_secrets(*(Text(text) for text in others))


def _runs_head(workflow: Table, job: Table) -> Text | None:
    """Where the job checks out the pull request, if it then runs anything of it."""
    checkout, folder = None, ""
    for step in map(table, listed(job.get("steps"))):
        if _VETTED.search(str(step.get("if", ""))):
            continue
        run, uses = str(step.get("run", "")), str(step.get("uses", ""))
        if not checkout:
            checkout = _checkout(step, table(workflow, "env") | table(job, "env") | table(step, "env"))
            folder = str(table(step, "with").get("path", "")).strip("./")
        inside = not folder or any(folder in text for text in texts([step, job.get("defaults")]))
        if checkout and inside and (_RUNS_CODE.search(run) or _BUILDS.match(uses)):
            return checkout
    return None


def _checkout(step: Table, env: Table) -> Text | None:
    def names_head(text: str) -> bool:
        used = [str(env[name]) for name in re.findall(r"(?:env\.|\$\{?)(\w+)", text) if name in env]
        return any(map(_HEAD.search, (text, *used)))

    if str(step.get("uses", "")).startswith("actions/checkout"):
        return next(filter(names_head, texts([table(step, "with").get(key) for key in ("ref", "repository")])), None)
    run = step.get("run")
    if isinstance(run, Text) and ("gh pr checkout" in run or (_SWITCH.search(run) and names_head(run))):
        return run
    return None
