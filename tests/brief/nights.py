"""Small builders of events and windows."""

from datetime import UTC, datetime, timedelta

from brief.links import Links
from gate.model import events as ev

NIGHT = "2026-03-10"
LINKS = Links("https://desk.test/?k=" + "k" * 36, f"https://desk.test/reports/{NIGHT}?k=" + "k" * 36)
NOW = datetime(2026, 3, 10, 5, tzinfo=UTC)


def waiting(id, project="site", title="a task", cls="task", days=0, **fields):
    return ev.Waiting(id=id, project=project, title=title, cls=cls, since=NOW - timedelta(days=days), **fields)


def links(id, findings, project="site", branch="nightdesk/repairs", **fields):
    fields = {"published": True, "repaired": True} | fields
    return waiting(id, project, f"dead links in {id}.md", "dead-path", findings=findings, branch=branch, **fields)


def wrote(verb, id, project="api", title="a task", state="pending", actor="desk", attempt=None, **fields):
    stamp = ev.Stamp(id=id, version=2, project=project, title=title, cls="task", kind="task", state=state, **fields)
    return ev.Written(at=NOW, actor=actor, verb=verb, entry=stamp, attempt=attempt)


def attempt(outcome, child=True, **fields):
    return ev.Try(night=NIGHT, worker="night", outcome=outcome, child=child, **fields)


def scanned(project, changed=False, reported=(), commit="c1"):
    return ev.Scanned(project=project, commit=commit, changed=changed, reported=list(reported))


def red(project="api", cause="test_add fails", days=0, **fields):
    found = ev.Break(cause=cause, red_at="c1", since=NOW - timedelta(days=days), searched=True, **fields)
    return ev.Watched(project=project, branch="main", status="red", breaks=[found])


def chore_failed(name, detail="its command exited 1", output="", project="api"):
    fields = {"name": name, "project": project, "night": NIGHT, "detail": detail, "output": output}
    return ev.ChoreRan(outcome="failed", new_failure=True, **fields)


def opened(night=NIGHT, **fields):
    return ev.NightOpened(at=NOW, night=night, **fields)


def decided(id, answer="drop", actor="rule:r1", project="site", title="a task", batch=1):
    fields = {"entry": id, "project": project, "title": title, "cls": "dead-path", "reason": "fruitless"}
    return ev.Decided(actor=actor, batch=batch, answer=answer, **fields)


def delivered(night="2026-03-09", channel="ntfy", error=None):
    return ev.Delivery(at=NOW + timedelta(days=2), night=night, channel=channel, digest="d", error=error)


def closed(night=NIGHT, failure=None, **standing):
    return ev.NightClosed(at=NOW, night=night, failure=failure, standing=ev.Standing(**standing))


def window(*events, **fields):
    return ev.Window(NIGHT, list(events), **fields)


def night(*events, previous=None, **standing):
    return window(opened(), *events, closed(**standing), previous=previous)


def busy():
    old = [waiting("d1", days=9, reason="fruitless"), waiting("d2", days=2, reason="green")]
    earlier = links("r0", 1, "docs", days=3)
    verified = attempt("verified", child=False, red_at="a" * 40, green_at="b" * 40, check="none", log="logs/r1.log")
    upload = {"title": "the flaky upload test", "fruitless": 2}
    doubt = ev.Sighting(cls="doubtful-path", file="a.md", line=3, subject="b.md", message="may be generated")
    return window(
        wrote("add", "mine", title="tidy the changelog", actor="owner"),
        opened(),
        scanned("site", True, [doubt]),
        scanned("api", True),
        scanned("docs"),
        wrote("gone", "g1", "docs", "1 dead link in FAQ.md", "done"),
        wrote("try", "r1", "site", "dead links in r1.md", "review", attempt=verified),
        wrote("try", "s1", attempt=attempt("fruitless", detail="verify exits 1", log="logs/s1.log"), **upload),
        wrote("try", "h1", title="renew the certificate", state="done", attempt=attempt("verified")),
        ev.Refusal(actor="child:night", verb="escalate", project="api", reason="a proposal is never escalated"),
        ev.Skipped(project="docs", cls="dead-path", reason="not UTF-8", file="old.md"),
        ev.Limited(limit="max_tries", left=4),
        closed(
            reviews=[
                earlier,
                links("r1", 9),
                links("r2", 3),
                waiting("r3", "api", "raise urllib3", branch="b", published=True, url="https://forge.test/api/7"),
            ],
            decisions=[*old, waiting("d3", "api", "drop Python 3.9", reason="escalated", why="who still uses it?")],
        ),
        previous=closed("2026-03-09", reviews=[earlier], decisions=old),
    )
