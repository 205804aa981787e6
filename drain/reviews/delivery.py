"""Pushing a review's branch and opening its request, and closing the requests that no entry waits for.

Each step can be run again. An entry forgets its review when it is retried or deleted, so the desk's open requests are
also kept as refs of the mirror: under their number, and from before they are opened until that is known, under `new`.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from drain.reviews import landing, records, request
from drain.workspace.base import Base
from drain.workspace.context import RunContext, Stopped, Unknown
from fleet.errors import DeskError
from fleet.files import printable
from fleet.git.clone import OURS
from gate.model.entry import Review
from gate.verbs import closing

_OPEN = "refs/requests/"
_NEW = "new"


@contextmanager
def trouble_told(context: RunContext, base: Base, what: str) -> Iterator[None]:
    """A remote's failure changes no entry, and is one line in the note however many reviews meet it."""
    assert base.remote
    try:
        yield
    except Stopped:
        raise
    except Unknown:
        pass
    except DeskError as error:
        if not base.remote.trouble_told:
            base.remote.trouble_told = True
            context.complain(base.project.name, printable(f"{what}: {error}"))


def deliver(context: RunContext, base: Base, review: Review) -> None:
    assert base.remote
    with base.remote.explained():
        review = _push(context, base, review)
    with context.gate.batch() as batch:
        entry_files = [batch.get(entry.id) for entry in records.on_branch(batch, base, review)]
    number = url = None
    if entry_files and (forge := base.remote.forge()):
        base.mirror.git.run("update-ref", f"{_OPEN}{_NEW}/{review.branch}", review.tip)
        opened = forge.open(review.branch, base.branch, request.title(entry_files), request.body(base, entry_files))
        number, url = opened.number, opened.url
        remember(base, review, number)
    with context.gate.batch(verb="publish") as batch:
        for entry in records.on_branch(batch, base, review):
            closing.published(batch, entry.id, pushed=True, request=number, url=url)


def remember(base: Base, review: Review, number: int) -> None:
    steps = f"update {_OPEN}{number}/{review.branch} {review.tip}\ndelete {_OPEN}{_NEW}/{review.branch}\n"
    base.mirror.git.run("update-ref", "--stdin", stdin=steps.encode())


def forget(base: Base, review: Review) -> None:
    base.mirror.git.run("update-ref", "-d", f"{_OPEN}{review.request}/{review.branch}")


def close_unwanted(context: RunContext, base: Base) -> None:
    assert base.remote
    rows = base.mirror.git.text("for-each-ref", "--format=%(refname) %(objectname)", _OPEN).splitlines()
    if not rows or (wanted := records.waiting_branches(context, base)) is None:
        return
    for ref, tip in map(str.split, rows):
        number, _, branch = ref.removeprefix(_OPEN).partition("/")
        if branch in wanted:
            continue
        with trouble_told(context, base, f"the request for {branch} could not be closed"):
            if forge := base.remote.forge():
                found = forge.find(branch, base.branch) if number == _NEW else forge.request(int(number))
                # By its head, since the number is someone else's if the project has moved to another remote.
                if found and found.state == "open" and found.head in (tip, base.fetched(branch)):
                    forge.close(found.number)
            base.mirror.git.run("update-ref", "-d", ref)


def _push(context: RunContext, base: Base, review: Review) -> Review:
    """Returns the review under the name that it has on the remote."""
    mirror, remote = base.mirror, base.remote
    assert remote
    if there := mirror.ask(remote.push_url, review.branch, remote.environment):
        if there == review.tip:
            return review
        mirror.fetch(
            remote.push_url, f"+refs/heads/{review.branch}:refs/remotes/origin/{review.branch}", remote.environment
        )
        if mirror.contains(there, review.tip):
            return review
        review = _rename(context, base, review)
    mirror.push_new(remote.push_url, review.tip, review.branch, remote.environment)
    return review


def _rename(context: RunContext, base: Base, review: Review) -> Review:
    wanted = review.branch.removeprefix(OURS).partition(f"-{review.tip[:7]}")[0]
    branch = landing.reserve(base, wanted, review.tip)
    with context.gate.batch(verb="publish") as batch:
        for entry in records.on_branch(batch, base, review):
            closing.renamed(batch, entry.id, branch)
    return replace(review, branch=branch)
