"""`finish`: the desk judges work that a worker did on its own."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from drain import contract, landing, reviews
from drain.base import Base
from drain.bench import Bench, open_bench
from drain.contract import Contract
from drain.shift import Shift
from fleet.clone import common_dir
from fleet.errors import BadInput
from fleet.git import Git, GitError
from gate.entry import Review
from gate.events import Try
from gate.roles import DESK, Actor, Refused
from gate.verbs import approving, tries
from gate.verbs.tries import Verdict


class Work(NamedTuple):
    """Where the work is. With neither, it is on the base."""

    rev: str | None = None
    bundle: Path | None = None


def finish(shift: Shift, actor: Actor, id: str, work: Work, if_version: int | None = None) -> None:
    """Raises Refused, and keeps the lease, where the contract is red."""
    with shift.gate.batch(actor, "finish") as batch:
        entry = batch.page(id, if_version).entry
        actor.require("finish")
        actor.require_lease(entry)
    if not contract.is_vouched(shift, entry):
        with shift.gate.batch() as batch:
            approving.require_for_verify(batch, id)
            entry = batch.page(id).entry
    if entry.reason == "approval":
        raise Refused(f"{id} waits for the owner's approval. You still hold it", news=False)
    base = Base.sync(shift.home, shift.settings, shift.settings.project(entry.project))
    commit = _find(base, work, afar=actor.remote) if work.rev or work.bundle else base.commit
    on_base = base.mirror.contains(base.commit, commit)
    attempt = Try(night=shift.night, worker=entry.holder or "", outcome="verified", red_at=entry.red_at)
    with open_bench(shift, base, id) as bench:
        judge = _judge_base if on_base else _judge_work
        verdict = judge(bench, Contract.of(entry), commit, attempt)
        attempt.log = bench.log_name
    with shift.gate.batch(DESK._replace(token=actor.token), "finish") as batch:
        if isinstance(verdict, Verdict):
            tries.record(batch, id, verdict)
        elif on_base:
            tries.still_red(batch, id, base.commit)
    if isinstance(verdict, str):
        log = f" (see {bench.log.path})" if attempt.log and not actor.remote else ""
        raise Refused(f"the contract of {id} is red: {verdict}{log}. You still hold it", news=False)
    if verdict.review:
        reviews.publish(shift, base, verdict.review)


def _judge_base(bench: Bench, terms: Contract, _: str, attempt: Try) -> Verdict | str:
    base = bench.base
    if problem := contract.why_red(bench, terms, base.commit):
        return f"on {base.branch}, {problem}"
    attempt.green_at, attempt.detail = base.commit, f"the contract holds on {base.branch}"
    return Verdict(attempt)


def _judge_work(bench: Bench, terms: Contract, commit: str, attempt: Try) -> Verdict | str:
    base = bench.base
    start = base.mirror.git.run("merge-base", base.commit, commit, ok=(0, 1)).stdout.decode().strip()
    if not start:
        return f"{commit[:10]} shares no history with {base.branch}"
    if base.remote:
        _refuse_unpushed(base, commit)
        # One commit of the desk's: the worker's own messages and steps were never judged, so they are not published.
        message = landing.message_for(terms.entry, f"Made by {attempt.worker}.")
        commit = base.mirror.commit_tree(f"{commit}^{{tree}}", [start], message)
    if problem := contract.breach(bench, terms, start, commit):
        return problem
    if contract.why_red(bench, terms, start):
        attempt.red_at = start
    branch = landing.reserve(base, landing.branch_for(terms.entry), commit)
    attempt.green_at, attempt.branch, attempt.check = commit, branch, contract.check_word(base)
    attempt.detail = "the contract holds" if attempt.red_at else "the contract holds, but it did before the work too"
    return Verdict(attempt, Review(branch=branch, commit=commit, tip=commit, base=start, pushed=bool(base.remote)))


def _refuse_unpushed(base: Base, commit: str) -> None:
    if not (own := base.clone and base.clone.git.commit(f"refs/heads/{base.branch}")):
        return
    shared = base.mirror.git.run("merge-base", own, commit, ok=(0, 1)).stdout.decode().strip()
    if shared and not base.mirror.contains(base.commit, shared):
        raise Refused(
            f"{commit[:10]} holds commits of the clone's {base.branch} that the remote does not have, and the desk "
            f"never publishes those. Put the work on a branch that starts from {base.project.remote}/{base.branch}",
            news=False,
        )


def _find(base: Base, work: Work, *, afar: bool) -> str:
    """A worker from `afar` names only what it sent or pushed, and so cannot have the owner's own work published."""
    if work.bundle:
        return _from_bundle(base, work.bundle, work.rev)
    assert work.rev
    if afar:
        return _pushed(base, work.rev)
    commit = _local(base).commit(work.rev) if base.clone else base.mirror.git.commit(f"origin/{work.rev}")
    commit = commit or _fetched(base, work.rev)
    if commit := commit or (base.mirror.git.commit(work.rev) if work.rev != "HEAD" else None):
        return commit
    raise BadInput(f"{work.rev!r} is no commit of {base.project.name}, in the owner's clone or on its remote")


def _pushed(base: Base, rev: str) -> str:
    if commit := _fetched(base, rev):
        return commit
    raise BadInput(f"{rev!r} is no branch on the remote of {base.project.name}: push it, or send it with --bundle")


def _fetched(base: Base, rev: str) -> str | None:
    remote = base.remote
    url = remote.url if remote else base.project.url or base.shelf.setting(f"remote.{base.project.remote}.url")
    if url and rev.isprintable():
        landing_ref = f"refs/incoming/{os.urandom(8).hex()}"
        with suppress(GitError):
            base.mirror.fetch(url, f"+{rev}:{landing_ref}", remote.environment if remote else None)
            commit = base.mirror.git.commit(landing_ref)
            base.mirror.git.run("update-ref", "-d", landing_ref)
            return commit
    return None


def _local(base: Base) -> Git:
    """In a linked worktree of the clone, HEAD is that worktree's."""
    assert base.clone
    here = next((folder for folder in (Path.cwd(), *Path.cwd().parents) if (folder / ".git").exists()), None)
    if here and here != base.clone.path:
        with suppress(GitError):
            if common_dir(Git(here)) == base.clone.common_dir:
                return Git(here)
    return base.clone.git


def _from_bundle(base: Base, bundle: Path, rev: str | None) -> str:
    try:
        lines = base.mirror.git.text("bundle", "unbundle", str(bundle.absolute())).splitlines()
    except GitError as error:
        raise BadInput(
            f"the bundle cannot be used: {error.cause.replace(str(bundle.absolute()), bundle.name)}"
        ) from None
    heads = {name.removeprefix("refs/heads/"): oid for oid, _, name in (line.partition(" ") for line in lines)}
    commit = rev and rev.isprintable() and base.mirror.git.commit(heads.get(rev.removeprefix("refs/heads/"), rev))
    if commit and any(base.mirror.contains(head, commit) for head in heads.values()):
        return commit
    if not rev and len(set(heads.values())) == 1:
        return next(iter(heads.values()))
    raise BadInput(f"the bundle holds {', '.join(heads)}: name one with --rev")
