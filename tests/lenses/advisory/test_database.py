import json
import os
import shutil

import pytest

from lenses.scan import scan
from tests.lenses.advisory.osv import advisories, aimed, publish, record, serve


@pytest.fixture
def osv(tmp_path, repo, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    repo.commit({"requirements.txt": "leaf==1.0\n"})
    publish(tmp_path / "osv", record("A", "leaf", "1.1"))
    return tmp_path / "osv"


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda archive: archive.unlink(), "No such file"),
        (lambda archive: publish(archive.parent.parent), "it is empty"),
        (lambda archive: publish(archive.parent.parent, record("A", "leaf", ecosystem="npm")), "it is empty"),
        (lambda archive: publish(archive.parent.parent, {"id": "A", "affected": 3}), "A.json is corrupt"),
        (lambda archive: archive.write_bytes(archive.read_bytes()[:90]), "it is corrupt"),
        (lambda archive: os.utime(archive, (0, 0)), "past max_age (7d)"),
    ],
)
def test_a_database_that_cannot_be_trusted_is_a_skip(repo, osv, tmp_path, spoil, said):
    assert advisories(repo, osv, cache=tmp_path / "cache").findings
    spoil(osv / "PyPI/all.zip")
    findings, [skip] = advisories(repo, osv, cache=tmp_path / "cache")
    assert (findings, skip.file) == ([], "requirements.txt")
    assert said in skip.reason


def test_a_download_serves_a_day_and_a_failed_one_is_not_repeated(repo, osv, tmp_path, monkeypatch):
    def on(day, time="04:15"):
        monkeypatch.setenv("NIGHTDESK_NOW", f"2027-03-{day:02}T{time}")
        findings, skips = advisories(repo, url, cache=tmp_path / "cache")
        return (findings[0].message if findings else skips[0].reason), len(asked)

    with serve(osv) as (url, asked):
        assert on(1) == ("leaf 1.0 has A, fixed in 1.1", 1)
        publish(osv, record("B", "leaf", "1.2"))
        assert on(1, "12:00") == ("leaf 1.0 has A, fixed in 1.1", 1)
        assert on(2, "04:14") == ("leaf 1.0 has B, fixed in 1.2", 2)
        shutil.rmtree(osv / "PyPI")
        assert on(3) == on(3) == ("leaf 1.0 has B, fixed in 1.2", 3)
        assert on(12)[0].endswith("past max_age (7d), and a new one failed: the server answered 404")
    assert set(asked) == {"/PyPI/all.zip"}


def test_processes_share_one_download(desk, osv):
    with serve(osv) as (url, asked):
        scans = [desk.start("scan", "--class", "advisory", "--json", NIGHTDESK_OSV=url) for _ in range(3)]
        outputs = [json.dumps(json.loads(process.communicate()[0])) for process in scans]
    assert all("fixed in 1.1" in output for output in outputs)
    assert len(asked) == 1


def test_a_skip_does_not_show_the_sources_password(repo, osv):
    with serve(osv) as (url, _):
        [skip] = advisories(repo, url.replace("://", "://me:hunter2@") + "/wrong").skips
    assert "404" in skip.reason
    assert "hunter2" not in skip.reason


def test_a_torn_index_is_made_anew(repo, osv, tmp_path):
    first = advisories(repo, osv, cache=tmp_path / "cache")
    [index] = tmp_path.glob("cache/advisories/*.index")
    index.write_bytes(b"torn")
    assert advisories(repo, osv, cache=tmp_path / "cache") == first


@pytest.mark.parametrize("files", [{}, {"requirements.txt": None}])
def test_a_warm_scan_reads_no_object_and_no_archive(repo, osv, tmp_path, monkeypatch, files):
    repo.commit(files)
    target = aimed(repo, osv)
    first = scan(target, ["advisory"], tmp_path / "cache")
    shutil.rmtree(repo.path / ".git")
    monkeypatch.delattr("zipfile.ZipFile")
    assert scan(target, ["advisory"], tmp_path / "cache") == first
