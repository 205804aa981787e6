import pytest

from lenses.readers import vendored


@pytest.mark.parametrize(
    "folder",
    [
        "vendor",
        "pip/_vendor",
        "3rdparty",
        "src/3rd_party",
        "third-party",
        "ThirdParty",
        "node_modules",
        "site-packages",
    ],
)
def test_every_question_about_copies_knows_the_same_folders(folder):
    path = f"{folder}/lib/server.key"
    assert vendored.is_vendored(path)
    assert vendored.may_be_vendored(path)
    assert vendored.suggests_harmless_secret(path)
    assert not vendored.is_sample(path)


@pytest.mark.parametrize("path", ["vendor.md", "src/vendor_api/a.py", "yarn/package.json", "inventory/a"])
def test_a_name_that_only_resembles_a_vendored_folder_is_the_projects_own(path):
    assert not vendored.may_be_vendored(path)


@pytest.mark.parametrize("path", ["deps/requirements.txt", "external/go.mod", "pods/uv.lock"])
def test_a_folder_with_two_uses_only_may_be_vendored(path):
    assert vendored.may_be_vendored(path)
    assert not vendored.is_vendored(path)


@pytest.mark.parametrize(
    ("path", "fixture", "sample", "in_tests"),
    [
        ("pkg/testdata/go.mod", True, True, False),
        ("src/__fixtures__/a.md", True, True, False),
        ("examples/app/uv.lock", False, True, False),
        ("react-example/package-lock.json", False, True, False),
        ("{{ name }}/uv.lock", False, True, False),
        ("{% if ci %}hooks{% endif %}/pre-commit", False, True, False),
        ("tests/case/go.mod", False, True, True),
        ("tests/requirements.txt", False, False, True),
        ("docs/requirements.txt", False, False, False),
        ("examples.md", False, False, False),
    ],
)
def test_fixtures_samples_and_tests_are_told_apart(path, fixture, sample, in_tests):
    assert vendored.is_fixture(path) == fixture
    assert vendored.is_sample(path) == sample
    assert vendored.is_in_tests(path) == in_tests


@pytest.mark.parametrize("path", [".env.example", "certs/test-server.key", "docs/id_rsa"])
def test_any_word_of_a_path_can_mark_a_secret_as_harmless(path):
    assert vendored.suggests_harmless_secret(path)


@pytest.mark.parametrize(
    "path", [".env", "venv/.env", "vendors/bank/client.key", "deps/id_rsa", "pods/tls.key", "snapshots/.env"]
)
def test_a_secret_counts_in_folders_that_other_lenses_pass_over(path):
    assert not vendored.suggests_harmless_secret(path)
