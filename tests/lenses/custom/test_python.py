import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from fleet.errors import DeskError
from lenses.contract import find_doubts
from lenses.custom import plugin
from lenses.custom.validation import find_validated
from lenses.scan import scan
from lenses.view import CommitView
from nightdesk import Finding, Skip
from nightdesk.testing import run_lens
from tests.lenses.helpers import target

HTTPS = """
import re
from nightdesk import Edit, EditRepair, Finding

def find(view):
    print("looking")
    for path in view.files:
        content = view.content(path)
        for match in re.finditer(rb"http://[\\w.]+", content):
            url, line = match[0].decode(), content.count(b"\\n", 0, match.start()) + 1
            edit = Edit(match.start(), match.start() + 4, b"https")
            repair = EditRepair(path, url.replace("http", "https", 1), (edit,))
            yield Finding(cls="plain-http", file=path, line=line, subject=url, message=url, repair=repair)
"""
PAGE = {"README.md": "# Site\nSee http://example.org\n"}


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs a package with one lens, for this process and those that it starts."""
    site = tmp_path / "site-packages"
    site.mkdir()
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site))

    def install(cls, source):
        module = f"lens_{len(list(site.glob('*.py')))}"
        info = site / f"{module}-1.0.dist-info"
        info.mkdir()
        (site / f"{module}.py").write_text(source)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[nightdesk.lenses]\n{cls} = {module}\n")

    return install


def output(desk, *args):
    process = desk.start(*args)
    out, err = process.communicate()
    assert process.returncode == 0, err
    return out


def giving(fields):
    return f"from nightdesk import *\ndef find(view): yield Finding(**dict(FIELDS, {fields}))\n" + (
        "FIELDS = dict(file='README.md', line=1, subject='s', message='m')"
    )


def test_an_installed_lens_reports_until_it_is_allowed_and_then_its_repair_becomes_a_branch(desk, repo, install):
    install("plain-http", HTTPS)
    repo.commit(PAGE)
    output(desk, "night")
    assert (desk.entries(), "plain-http" in desk.report()) == ([], True)
    desk.configure(allow=["plain-http"])
    assert "looking" not in output(desk, "night")
    (entry,) = desk.entries()
    assert (entry["class"], entry["state"]) == ("plain-http", "review")
    assert repo.blob(entry["branch"], "README.md") == b"# Site\nSee https://example.org\n"


def test_its_cheat_can_refuse_work(desk, repo, install):
    install("plain-http", HTTPS + "def cheat(before, after, gone): return f'{gone[0].subject} has no TLS.'")
    repo.commit(PAGE)
    desk.configure(allow=["plain-http"])
    output(desk, "night")
    assert (repo.branches(), "http://example.org has no TLS" in desk.report()) == ([], True)


def test_each_broken_lens_is_a_named_skip_and_the_rest_go_on(desk, repo, install):
    broken = {
        "unloadable": ("import no_such_module", "could not be loaded: ModuleNotFoundError"),
        "dies": ("import os\ndef find(view): os._exit(7)", "exited 7"),
        "raises": ("def find(view): 1 / 0", "raised ZeroDivisionError"),
        "exits": ("def find(view): raise SystemExit(0)", "raised SystemExit"),
        "outside": (giving("cls='outside', file='a/../../b'"), "outside the repository"),
    }
    for cls, (source, _) in broken.items():
        install(cls, source)
    for cls in ("plain-http", "risk", "twice", "twice"):
        install(cls, HTTPS)
    repo.commit(PAGE)
    result = json.loads(output(desk, "scan", "--json"))
    reasons = {skip["class"]: skip["reason"] for skip in result["skipped"]}
    for cls, (_, reason) in broken.items():
        assert reason in reasons[cls]
    assert ("taken" in reasons["own-risk"], "both" in reasons["twice"], "risk" in reasons) == (True, True, False)
    assert {finding["class"] for finding in result["findings"]} - {"missing-contract"} == {"plain-http"}
    assert len(json.loads(output(desk, "scan", "--json", "--class", "plain-http"))["findings"]) == 1


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("def find(view): yield 'x'", "neither a Finding nor a Skip"),
        (giving("cls='dead-path'"), "may give only 'own'"),
        (giving("cls='own', line='1'"), "malformed Finding"),
        (giving("cls='own', message='\\ud800'"), "malformed Finding"),
        (giving("cls='own', locks=('a/../../b',)"), "lock outside"),
        (giving("cls='own', repair=EditRepair('', '', (Edit(0, 999, b''),))"), "outside the file"),
    ],
)
def test_an_unsound_answer_is_refused(source, reason):
    lens = SimpleNamespace()
    exec(source, vars(lens))
    with pytest.raises(DeskError, match=reason):
        run_lens(lens, "own", PAGE)


def test_a_lens_that_hangs_is_ended_and_then_left_out_for_the_night(repo, install, monkeypatch):
    install("hangs", "import time\ndef find(view): time.sleep(600)")
    repo.commit({"a.md": "[a](gone.txt)"})
    monkeypatch.setattr(plugin, "TIMEOUT_S", 0.3)
    monkeypatch.setattr(plugin, "MAX_TIMEOUTS", 1)
    first, second = (scan(target(repo.path), ["hangs", "dead-path"]) for _ in range(2))
    assert [finding.subject for finding in first.findings] == ["gone.txt"]
    assert ("timed out after" in first.skips[0].reason, "was not run" in second.skips[0].reason) == (True, True)


def test_a_symlink_gets_no_repair_since_it_could_be_made_to_lead_anywhere(repo):
    lens = SimpleNamespace()
    exec(giving("cls='own', file='link', repair=EditRepair('', '', (Edit(0, 0, b'../../'),))"), vars(lens))
    (repo.path / "link").symlink_to("README.md")
    repo.commit(PAGE)
    assert [finding.repair for finding in find_validated(lens, "own", CommitView(target(repo.path)))] == [None]


def test_the_helper_gives_findings_and_repaired_files_in_one_call():
    lens = SimpleNamespace()
    exec(HTTPS, vars(lens))
    result = run_lens(lens, "plain-http", {"docs/a b.md": "\nhttp://a.org http://b.org"})
    assert [(one.line, one.subject) for one in result.findings] == [(2, "http://a.org"), (2, "http://b.org")]
    assert result.repaired == {"docs/a b.md": b"\nhttps://a.org https://b.org"}
    with pytest.raises(Exception, match="may give only 'another'"):
        run_lens(lens, "another", PAGE)


def test_a_finding_about_a_file_that_is_not_there_is_only_reported():
    seen = [Finding(cls="own", file="LICENSE", line=0, subject="s", message="m"), Skip("own", "unsure")]
    result = run_lens(SimpleNamespace(find=lambda view: seen), "own", {})
    assert (result.findings[0].report, result.skips) == (True, seen[1:])


def test_importing_nightdesk_imports_nothing_else():
    code = "import sys; before = set(sys.modules); import nightdesk; print(*set(sys.modules) - before)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "nightdesk\n"


def test_its_doubts_are_passed_on(repo, install):
    install("plain-http", HTTPS + "def doubts(before, after, fixed): return [f'{fixed[0].subject} was dropped']")
    repo.commit(PAGE)
    findings = scan(target(repo.path), ["plain-http"]).findings
    repo.commit({"README.md": "# Site\n"})
    assert find_doubts(target(repo.path, "HEAD~"), target(repo.path), findings) == ["http://example.org was dropped"]
