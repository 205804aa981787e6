import json

import pytest

from lenses.contract import find_doubts, why_not_fixed
from lenses.readers.limits import MAX_JSON5_BYTES
from tests.lenses.advisory.osv import advisories, aimed, publish, record

PIN = {"requirements.txt": "leaf==1.0\n"}
GO_MOD = "module site\nrequire (\n\ta.test/leaf v1.0.0 // indirect\n)\n"


@pytest.fixture
def osv(tmp_path):
    for ecosystem, name in [("PyPI", "leaf"), ("npm", "leaf"), ("crates.io", "leaf"), ("Go", "a.test/leaf")]:
        flaws = [record(f"OSV-{n}", name, f"1.{n}.0", ecosystem=ecosystem) for n in (1, 2)]
        publish(tmp_path / "osv", *flaws, ecosystem=ecosystem)
    return tmp_path / "osv"


def npm_lock(packages):
    return json.dumps({"lockfileVersion": 3, "packages": {f"node_modules/{k}": v for k, v in packages.items()}})


def uv_lock(*packages):
    entry = '[[package]]\nname = "{}"\nversion = "{}"\nsource = {{registry = "x"}}\ndependencies = [{}]\n'
    return "version = 1\n" + "".join(entry.format(*package) for package in packages)


@pytest.mark.parametrize(
    ("records", "said"),
    [
        ([record("A", "Leaf", "1.10"), record("B", "leaf", "1.9")], "A, B, fixed in 1.10"),
        ([record("A", "leaf", "1.1"), record("B", "leaf", {"introduced": "1.1"}, "1.4")], "A, fixed in 1.4"),
        ([record("A", "leaf", "1.1"), record("B", "leaf")], "A, fixed in 1.1; and B, with no fix yet"),
        ([record("A", "leaf", {"last_affected": "1.0"})], "A, with no fix yet"),
        ([record("A", "leaf", versions=["1.0.0"])], "A, with no fix yet"),
        ([record("A", "leaf", "2.0rc1")], "A, fixed in 2.0"),
        ([record("A", "leaf", "1.0.post1.dev0")], "A, fixed in 1.0.post1"),
        ([record("A", "leaf", "3", {"introduced": "2"}, "1.5", {"introduced": "0.5"})], "A, fixed in 1.5"),
        (
            [record(id, "leaf", "2", aliases=list(to)) for id, to in [("A", "X"), ("B", "Y"), ("C", "XY")]],
            "A, fixed in 2",
        ),
        ([record("A", "leaf", "1.0")], None),
        ([record("A", "leaf", {"last_affected": "0.9"})], None),
        ([record("A", "leaf", "not a version")], None),
        ([record("A", "leaf", "2", withdrawn="2024-01-01T00:00:00Z"), record("B", "other")], None),
    ],
)
def test_the_message_names_the_flaws_and_the_smallest_version_without_them(repo, tmp_path, records, said):
    publish(tmp_path / "osv", *records)
    findings, skips = advisories(repo, tmp_path / "osv", PIN)
    assert skips == []
    expected = [(f"leaf 1.0 has {said}", "fixed in" not in said)] if said else []
    assert [(finding.message, finding.report) for finding in findings] == expected


def test_no_manager_is_run_beside_a_manifest_that_is_a_symlink(repo, osv):
    (repo.path / "package.json").symlink_to("../outside/package.json")
    findings, _ = advisories(repo, osv, {"package-lock.json": npm_lock({"leaf": {"version": "1.0.0"}})})
    assert [(finding.subject, finding.repair) for finding in findings] == [("leaf 1.0.0", None)]


def test_only_the_projects_own_exact_versions_from_a_registry_are_found(repo, osv):
    found = {
        "requirements/dev.txt": "-r base.txt\n./local\nleaf==1.0 \\\n  --hash=sha256:00\n",
        "a/package-lock.json": npm_lock({"x/node_modules/alias": {"name": "leaf", "version": "1.2.0-rc.1"}}),
        "b/package-lock.json": '{"lockfileVersion": 1, "dependencies": {"leaf": {"version": "1.0.0"}}}',
        "a/pnpm-lock.yaml": "lockfileVersion: 5.4\npackages:\n  /leaf/1.0.0_peer@2.0.0: {}\n",
        "b/pnpm-lock.yaml": "lockfileVersion: '6.0'\npackages:\n  /leaf@1.0.0(peer@2.0.0): {}\n",
        "a/go.mod": GO_MOD,
        "b/go.mod": "module site\nrequire a.test/old v3.0.0\nreplace a.test/old => a.test/leaf v1.1.0\n",
    }
    passed_over = {
        "requirements.txt": "leaf>=1.0\nleaf==1.*\n# leaf==1.0\nleaf @ file:///leaf-1.0.zip\n",
        "uv.lock": 'version = 1\n[[package]]\nname = "leaf"\nversion = "1.0"\nsource = {editable = "."}\n',
        "poetry.lock": '[metadata]\n[[package]]\nname = "leaf"\nversion = "1.0"\nsource = {type = "git"}\n',
        "Cargo.lock": '[[package]]\nname = "leaf"\nversion = "1.0.0"\n',
        "package-lock.json": npm_lock({"leaf": {"version": "1.0.0", "resolved": "git+file:///leaf"}}),
        "go.mod": GO_MOD + "replace a.test/leaf => ../leaf\n",
        **{
            f"{folder}/go.mod": GO_MOD
            for folder in ("examples/a", "x/testdata", "vendor/a", "3rdparty/a", "tests/case", "test/requirements")
        },
    }
    findings, skips = advisories(repo, osv, found | passed_over)
    assert ([finding.file for finding in findings], skips) == (sorted(found), [])


def test_a_lock_that_cannot_be_parsed_is_skipped_and_hides_no_other(repo, osv):
    names = [
        "uv.lock",
        "poetry.lock",
        "requirements.txt",
        "package-lock.json",
        "pnpm-lock.yaml",
        "Cargo.lock",
        "go.mod",
    ]
    broken = {f"a/{name}": "<<<<<<< HEAD\n[" for name in names} | {f"b/{name}": "x".encode("utf-16") for name in names}
    findings, skips = advisories(repo, osv, broken | PIN)
    assert [skip.file for skip in skips] == sorted(broken)
    assert [finding.file for finding in findings] == ["requirements.txt"]


def test_a_name_that_looks_like_an_option_reaches_no_command(repo, tmp_path):
    publish(tmp_path / "osv", record("A", "--global", "2.0.0", ecosystem="npm"), ecosystem="npm")
    [finding], _ = advisories(
        repo, tmp_path / "osv", {"package-lock.json": npm_lock({"--global": {"version": "1.0.0"}})}
    )
    assert finding.repair is None


def test_a_generated_requirements_file_is_not_edited(repo, osv):
    files = {"requirements.txt": "leaf==1.0\n    # via stem\n", "requirements.in": "stem\n"}
    [finding], _ = advisories(repo, osv, files)
    assert (finding.repair, finding.report, finding.locks) == (None, False, tuple(files))


@pytest.mark.parametrize(
    ("name", "text", "covered"),
    [
        (".github/dependabot.yml", "updates: [{package-ecosystem: gomod, directory: /api/}]", True),
        (".github/dependabot.yml", "updates: [{package-ecosystem: gomod, directories: ['/*']}]", True),
        (".github/dependabot.yml", "updates: [{package-ecosystem: gomod, directory: /}]", False),
        (".github/dependabot.yml", "updates: [{package-ecosystem: npm, directory: /api}]", False),
        (".github/dependabot.yml", "updates: [{package-ecosystem: gomod, directories: ['/**/api']}]", True),
        (".github/dependabot.yml", "updates: [{package-ecosystem: gomod, directories: ['/*/*']}]", False),
        ("renovate.json", "{}", True),
        ("renovate.json", '{"ignorePaths": ["*.mod"]}', True),
        ("renovate.json", '{"ignorePaths": ["*/go.mod"]}', False),
        ("renovate.json", '{"ignorePaths": ["*a*p*i*/*g*o*"]}', True),
        ("renovate.json5", "{enabled:false}", False),
        pytest.param("renovate.json5", "{enabled: false}" + " " * MAX_JSON5_BYTES, True, id="too large to read"),
        ("package.json", '{"renovate": {"extends": []}}', True),
        ("package.json", '{"devDependencies": {"renovate": "1"}}', False),
        ("renovate.json", '{"enabled":false}', False),
        ("renovate.json", '{"ignorePaths": ["**/api/**"]}', False),
        (".github/renovate.json5", "{\n\t// only these\n\tenabledManagers: ['npm',],\n}", False),
    ],
)
def test_a_lock_that_a_bot_covers_is_only_reported(repo, osv, name, text, covered):
    [finding], _ = advisories(repo, osv, {"api/go.mod": GO_MOD, name: text})
    assert finding.report == covered


STEM, LEAF = ("stem", "1", '{name = "leaf"}'), ("leaf", "1.0", "")
UV = {"uv.lock": uv_lock(STEM, LEAF), "pyproject.toml": '[project]\ndependencies = ["Stem>=1"]\n'}
GO = {"go.mod": GO_MOD, "main.go": 'package main\nimport "a.test/leaf/part"\n'}


@pytest.mark.parametrize(
    ("start", "change", "said"),
    [
        (UV, {"uv.lock": uv_lock(STEM, ("leaf", "1.2", ""))}, None),
        (UV, {"uv.lock": uv_lock(("stem", "2", ""))}, None),
        (UV, {"uv.lock": uv_lock(), "pyproject.toml": "[project]\n"}, None),
        (UV, {"uv.lock": uv_lock(STEM, ("leaf", "1.1", ""))}, "adds a fault"),
        (UV, {"uv.lock": uv_lock(STEM, ("leaf", "1.1", "")), "renovate.json": "{}"}, "still has OSV-2"),
        (UV, {"uv.lock": None}, "deleted"),
        (UV, {"uv.lock": ""}, "skipped"),
        (UV, {"uv.lock": uv_lock()}, "only taken out"),
        (UV, {"uv.lock": uv_lock(("leaf", "1.2", ""))}, "stem was taken out"),
        (UV, {"uv.lock": uv_lock(("stem", "1", ""), ("new", "1", ""))}, "still needed"),
        (UV, {"uv.lock": uv_lock(STEM, ("leaf", "junk", ""))}, "not raised"),
        (UV, {".gitattributes": "uv.lock linguist-vendored\n"}, "no longer looked at"),
        (PIN, {"requirements.txt": "leaf>=1.0\n"}, "no longer pinned"),
        (PIN, {"requirements.txt": "other==1\n"}, "only taken out"),
        (GO, {"go.mod": "module site\n"}, "only taken out"),
        (GO | {"go.mod": GO_MOD.replace("// indirect", "")}, {"go.mod": "module site\n"}, "still needed"),
        (GO, {"go.mod": GO_MOD + "replace a.test/leaf => ./copy\n"}, "no longer pinned"),
    ],
)
def test_only_a_real_upgrade_or_removal_meets_the_contract(repo, osv, start, change, said):
    targeted = [finding.identity for finding in advisories(repo, osv, start).findings]
    repo.commit(change)
    reason = why_not_fixed(aimed(repo, osv, "HEAD^"), aimed(repo, osv), targeted)
    assert said in reason if said else reason is None


def test_a_flaw_with_no_fix_does_not_hold_back_the_upgrade(repo, tmp_path):
    publish(osv := tmp_path / "osv", record("A", "leaf", "1.1"), record("B", "leaf"))
    [finding], _ = advisories(repo, osv, PIN)
    repo.commit({"requirements.txt": "leaf==1.1\n"})
    assert why_not_fixed(aimed(repo, osv, "HEAD^"), aimed(repo, osv), [finding.identity]) is None


@pytest.mark.parametrize(("download", "is_refused"), [("1.0.0", True), ("1.2.0", False)])
def test_a_raised_number_must_come_with_its_download(repo, osv, download, is_refused):
    def lock(version, archive):
        leaf = {"version": version, "resolved": f"https://registry.invalid/leaf/-/leaf-{archive}.tgz"}
        return {"package-lock.json": npm_lock({"leaf": leaf})}

    [finding], _ = advisories(repo, osv, lock("1.0.0", "1.0.0"))
    repo.commit(lock("1.2.0", download))
    reason = why_not_fixed(aimed(repo, osv, "HEAD^"), aimed(repo, osv), [finding.identity])
    assert "still downloads" in reason if is_refused else reason is None


@pytest.mark.parametrize(("packages", "count"), [([], 1), ([("leaf", "1.2", "")], 0)])
def test_dropping_a_direct_dependency_is_a_doubt(repo, osv, packages, count):
    start = {"uv.lock": uv_lock(LEAF), "pyproject.toml": '[project]\ndependencies = ["leaf"]\n'}
    findings, _ = advisories(repo, osv, start)
    repo.commit({"uv.lock": uv_lock(*packages), "pyproject.toml": "[project]\n"})
    assert len(find_doubts(aimed(repo, osv, "HEAD^"), aimed(repo, osv), findings)) == count
