"""Copier projects, with the real Copier."""

import json
import subprocess
from pathlib import Path

import pytest

from fleet.errors import DeskError
from lenses.contract import find_doubts, why_not_fixed
from lenses.pack_drift import templates
from lenses.scan import scan
from tests.lenses.helpers import target
from tests.repos import Repo
from tests.tools import need

ANSWERS = ".copier-answers.yml"
FIRST = {
    "copier.yml": "_subdirectory: project\nname: {default: thing}\n",
    "project/{{ _copier_conf.answers_file }}.jinja": "{{ _copier_answers|to_nice_yaml }}",
    "project/tool.cfg.jinja": "name = {{ name }}\n\n\n\n\n\n\n\nwidth = 80\n",
}
WIDER = {"project/tool.cfg.jinja": FIRST["project/tool.cfg.jinja"].replace("80", "120")}


@pytest.fixture
def template(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    (Path.home() / ".local/bin").mkdir(parents=True)
    (Path.home() / ".local/bin/copier").symlink_to(need("copier"))
    return release(Repo(tmp_path / "template"), "v1.9.0", FIRST)


def release(template, tag, files):
    template.commit(files)
    template.git("tag", tag)
    return template


def generate(repo, template, old, new, folder="."):
    command = [need("copier"), "copy", "--defaults", "--data", "name=site", template.path, repo.path / folder]
    subprocess.run(command, check=True, capture_output=True)
    repo.commit({f"{folder}/tool.cfg": (repo.path / folder / "tool.cfg").read_text().replace(old, new)})


def answers(source, version):
    return {ANSWERS: json.dumps({"_src_path": str(source), "_commit": version})}


def look(repo):
    return scan(target(repo.path), ["pack-drift"])


def test_copier_updates_a_project_and_keeps_its_edits(desk, repo, template):
    generate(repo, template, "name = site", "name = site # mine")
    release(template, "v1.10.0", {**WIDER, "project/new.txt": "new\n"})
    release(template, "v2.0.0rc1", {"project/new.txt": "too new\n"})
    desk.night()
    desk.run("decide", "merge", "t0001")
    assert (repo.path / "tool.cfg").read_text().split() == "name = site # mine width = 120".split()
    assert (repo.path / "new.txt").read_text() == "new\n"
    assert look(repo) == ([], [])


def test_an_update_that_conflicts_is_not_offered(desk, repo, template):
    generate(repo, template, "80", "99", folder="api")
    release(template, "v2.0.0", WIDER)
    desk.night()
    assert repo.branches() == []
    assert "conflict markers in api/tool.cfg" in desk.run("show", "t0001").stdout


def test_answers_files_of_vendored_projects_and_samples_are_passed_over(repo):
    repo.commit({f"{folder}/{ANSWERS}": "[" for folder in ("3rdparty/a", "examples/a", "tests", "api")})
    assert [skip.file for skip in look(repo).skips] == [f"api/{ANSWERS}"]


def test_a_templates_tasks_are_never_run(desk, repo, template, tmp_path):
    repo.commit(answers(template.path, "v1.9.0"))
    release(template, "v2.0.0", {"copier.yml": f"{FIRST['copier.yml']}_tasks: [touch {tmp_path}/ran]\n"})
    desk.night()
    assert "exited 4" in desk.run("show", "t0001").stdout
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("released", "work", "reason"),
    [
        (WIDER, {}, "Only .copier-answers.yml was changed"),
        (WIDER, {"tool.cfg.rej": "@@\n"}, "left tool.cfg.rej"),
        (WIDER, {ANSWERS: "name: site\n", "tool.cfg": "x"}, "does not name the newest tag"),
        ({"README.md": "About the template.\n"}, {}, None),
    ],
)
def test_raising_the_version_is_enough_only_if_the_project_gets_nothing_new(
    repo, template, tmp_path, released, work, reason
):
    release(template, "v2.0.0", released)
    repo.commit(answers(template.path, "v1.9.0"))
    before, wanted = target(repo.path), [finding.identity for finding in look(repo).findings]
    repo.commit(answers(template.path, "v2.0.0") | work)
    said = why_not_fixed(before, target(repo.path), wanted, tmp_path / "cache")
    assert wanted
    assert reason in said if reason else said is None


@pytest.mark.parametrize(
    ("version", "reports"),
    [("v1.9.0", []), ("v1.9.0-3-gabc1234", []), ("v1.8.0-3-gabc1234", [False]), ("abc1234", [True])],
)
def test_a_version_between_tags_counts_from_the_tag_before_it(repo, template, version, reports):
    repo.commit(answers(template.path, version))
    assert [finding.report for finding in look(repo).findings] == reports


def test_without_copier_it_is_reported(repo, template, monkeypatch):
    monkeypatch.setattr(templates, "find_program", lambda _: None)
    repo.commit(answers(template.path, "v1.0.0"))
    assert [(finding.report, finding.repair) for finding in look(repo).findings] == [(True, None)]


def test_a_template_that_is_gone_and_a_broken_answers_file_are_named_skips(repo, tmp_path):
    repo.commit({**answers(tmp_path / "gone", "v1"), ".copier-answers.ci.yml": "a: [", f"tests/{ANSWERS}": "a: ["})
    reasons = [skip.reason for skip in look(repo).skips]
    assert ("not valid YAML" in reasons[0], "its template cannot be reached" in reasons[1]) == (True, True)


@pytest.mark.parametrize(
    "source",
    ["--upload-pack=x", "ext::x", "git+ext::x", "fd::0", "other://host/x", "ssh://-o/x", "git@-o:x", "../x", "/a\nb"],
)
def test_an_address_that_is_not_plain_is_refused(source):
    with pytest.raises(DeskError, match="neither an absolute path"):
        templates.template_url(source)


@pytest.mark.parametrize(
    ("source", "url"),
    [
        ("gh:owner/name", "https://github.com/owner/name.git"),
        ("git+https://host.invalid:8443/name", "https://host.invalid:8443/name"),
        ("git@host.invalid:owner/name.git", "git@host.invalid:owner/name.git"),
    ],
)
def test_copiers_short_forms_are_spelled_out(source, url):
    assert templates.template_url(source) == url


@pytest.mark.parametrize(("changed", "count"), [("tool.cfg", 0), ("notes.txt", 1)])
def test_an_update_that_leaves_the_template_s_files_alone_is_a_doubt(repo, template, tmp_path, changed, count):
    release(template, "v2.0.0", WIDER)
    repo.commit(answers(template.path, "v1.9.0"))
    findings = look(repo).findings
    repo.commit(answers(template.path, "v2.0.0") | {changed: "width = 120\n"})
    assert len(find_doubts(target(repo.path, "HEAD~"), target(repo.path), findings, tmp_path / "cache")) == count
