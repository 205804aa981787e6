"""Pushing a review's branch and opening its request, and closing the requests that no entry waits for.

Each step can be run again. An entry forgets its review when it is retried or deleted, so the mirror also keeps a ref
for each open request: `refs/requests/NUMBER/BRANCH`. Until the forge has given the number, it is `new`.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from drain.reviews import approval, branches, listening, purged, request_text, revision
from drain.reviews.commits.style import convention_of
from drain.reviews.entries import waiting_branches
from drain.workspace import cures
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.errors import CannotJudge, Stopped
from fleet.errors import DeskError
from fleet.files import printable
from fleet.forges.interface import Forge
from fleet.git import lfs_delivery
from fleet.git.as_owner import OwnersGit
from fleet.git.clone import BRANCH_PREFIX
from fleet.secrets.mask import mask_of
from gate.model.entry import Review
from gate.policy.merging import entries_on_branch
from gate.verbs import reconciling

_REQUESTS = "refs/requests/"
_NEW = "new"


@contextmanager
def outage_reported(context: RunContext, base: Base, what: str) -> Iterator[None]:
    """Turn a failure of the remote into one line of the note, however many reviews meet it. No entry changes."""
    assert base.remote
    try:
        yield
    except Stopped:
        raise
    except CannotJudge:
        pass
    except DeskError as error:
        if not base.remote.outage_reported:
            base.remote.outage_reported = True
            context.report_outage(base.project.name, printable(f"{what}: {error}"), cures.FOR_FORGE)


def deliver(context: RunContext, base: Base, review: Review) -> None:
    """Push the branch, open its request if the remote is a forge, and record both on the entries.

    What the owner's orders forbid at this moment is left for a later run.
    """
    assert base.remote
    if approval.must_wait(context, base, review):
        return
    if not _may_write(context, base, review) or purged.send_back_if_purged(context, base, review):
        return
    with base.remote.explained():
        pushed_review = _push(context, base, review)
    if not pushed_review:
        return
    review = pushed_review
    with context.gate.batch() as batch:
        entry_files = [batch.get(entry.id) for entry in entries_on_branch(batch, base.project.name, review)]
    number = url = None
    forge = base.remote.forge() if entry_files else None
    if forge:
        if not _may_write(context, base, review):
            return
        base.mirror.set_ref(_request_ref(_NEW, review), review.tip)
        mask = mask_of(context.home)
        title = request_text.title(entry_files, mask, convention_of(base))
        body = request_text.body(base, entry_files, mask)
        request = forge.open(review.branch, base.branch, title, body)
        if review.replaces and request.state == "open":
            forge.describe(request.number, title, body)
        number = request.number
        url = request.url
        remember_request(base, review, number)
        _label(context, base, forge, number)
    with context.gate.batch(verb="publish") as batch:
        for entry in entries_on_branch(batch, base.project.name, review):
            reconciling.record_published(batch, entry.id, pushed=True, request=number, url=url)
    if forge and number and review.revised:
        listening.announce_revision(forge.feedback(), number, review)


def remember_request(base: Base, review: Review, number: int) -> None:
    """Keep the request's number in the mirror, in place of the ref that said only that it was being opened."""
    steps = f"update {_request_ref(number, review)} {review.tip}\ndelete {_request_ref(_NEW, review)}\n"
    base.mirror.git.run("update-ref", "--stdin", stdin=steps.encode())


def forget_request(base: Base, review: Review) -> None:
    """Stop tracking a request, so that the desk never closes it."""
    base.mirror.delete_ref(_request_ref(review.request, review))


def close_unwanted_requests(context: RunContext, base: Base) -> None:
    """Close each request of the desk's whose branch no entry waits on any more."""
    assert base.remote
    rows = base.mirror.git.text("for-each-ref", "--format=%(refname) %(objectname)", _REQUESTS).splitlines()
    if not rows:
        return
    wanted = waiting_branches(context.gate, base.project.name)
    if wanted is None:
        return
    for row in rows:
        ref, tip = row.split()
        number, _, branch = ref.removeprefix(_REQUESTS).partition("/")
        if branch in wanted or context.orders.why_no_push(base.project):
            continue
        with outage_reported(context, base, f"the request for {branch} could not be closed"):
            forge = base.remote.forge()
            if forge:
                _close_request(base, forge, number, branch, tip)
            base.mirror.delete_ref(ref)


def _may_write(context: RunContext, base: Base, review: Review) -> bool:
    """Whether the owner's orders allow a write to the remote now. If not, say why the review waits."""
    why_not = context.orders.why_no_push(base.project)
    if why_not:
        context.say(f"{base.project.name}: {review.branch} is kept and not delivered: {why_not}")
    return not why_not


def _request_ref(number: int | str | None, review: Review) -> str:
    return f"{_REQUESTS}{number}/{review.branch}"


def _close_request(base: Base, forge: Forge, number: str, branch: str, tip: str) -> None:
    request = forge.find(branch, base.branch) if number == _NEW else forge.request(int(number))
    # The head must match, since the number is someone else's if the project has moved to another remote.
    if request and request.state == "open" and request.head in (tip, base.mirror.fetched(branch)):
        forge.close(request.number)


def _push(context: RunContext, base: Base, review: Review) -> Review | None:
    """Push the branch unless the remote has its work. Returns the review under the name that it has there.

    Returns None if the owner forbade the push while the remote was being asked.
    """
    mirror = base.mirror
    remote = base.remote
    assert remote
    remote_tip = mirror.ask(remote.push_url, review.branch, remote.environment)
    if remote_tip == review.tip:
        return review
    if remote_tip and remote_tip == review.replaces:
        if not _may_write(context, base, review):
            return None
        _send(base, review, replaces=remote_tip)
        return review
    if remote_tip:
        refspec = f"+refs/heads/{review.branch}:refs/remotes/origin/{review.branch}"
        mirror.fetch(remote.push_url, refspec, remote.environment)
        if mirror.contains(remote_tip, review.tip):
            return review
        review = rename(context, base, review)
    if not _may_write(context, base, review):
        return None
    _send(base, review)
    return review


def _send(base: Base, review: Review, replaces: str = "") -> None:
    """Push the branch, after the content of its LFS files, so that the remote never has a pointer without it."""
    remote = base.remote
    assert remote
    owner = OwnersGit(base.mirror.path, base.clone)
    lfs_delivery.upload(owner, review.tip, base.commit, remote.push_url, remote.environment)
    base.mirror.push_new(remote.push_url, review.tip, review.branch, remote.environment, replaces=replaces)


def _label(context: RunContext, base: Base, forge: Forge, number: int) -> None:
    """Give a request the config's labels. It is delivered even if the forge refuses them."""
    labels = base.settings.commits(base.project).labels
    if not labels:
        return
    try:
        forge.label(number, labels)
    except DeskError as error:
        context.report_outage(base.project.name, printable(f"a request got no labels: {error}"))


def rename(context: RunContext, base: Base, review: Review) -> Review:
    """Give the review a new branch name, because its own is in use or holds someone else's work."""
    wanted_name = review.branch.removeprefix(BRANCH_PREFIX).partition(f"-{review.tip[:7]}")[0]
    branch = branches.reserve(base, wanted_name, review.tip)
    revision.leave_branch(base.mirror, review, branch)
    with context.gate.batch(verb="publish") as batch:
        for entry in entries_on_branch(batch, base.project.name, review):
            reconciling.rename_branch(batch, entry.id, branch)
    return replace(review, branch=branch)
