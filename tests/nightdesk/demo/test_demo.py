import re
import subprocess
from pathlib import Path

import pytest

from tests.fleet.process.sandbox.conftest import on_path, with_sandbox  # noqa: F401
from tests.repos import Repo


@pytest.mark.slow
@pytest.mark.usefixtures("with_sandbox")
def test_the_demo_has_every_heading_and_its_suggestions_work(fresh, tmp_path):
    (Path.home() / ".gitconfig").write_text("[commit]\ngpgsign = true\n[init]\ndefaultBranch = trunk\n")
    folder = tmp_path / "a demo's folder"
    said = fresh.run("demo", folder, NIGHTDESK_NOW=None).stdout
    headings = re.findall(r"^(Needs you|Still stuck|Handled|Fixed itself):", said, re.MULTILINE)
    assert headings == ["Needs you", "Still stuck", "Handled", "Fixed itself"]
    assert re.search(r'tools: main is broken: .*test_kib fails; first bad commit \w+, "Round the sizes"', said)
    assert "2nd night (AssertionError: the last chunk is lost)" in said
    assert "tools: sort the authors, ready to merge" in said
    assert not fresh.home.exists()

    site = Repo(folder / "code" / "site")
    (branch,) = site.branches()
    assert f"The branch {branch} is in {site.path}" in said
    report = Path(re.search(r"The report is (.*)", said)[1]).read_text()
    assert branch in report
    assert "Sandbox: bubblewrap." in report
    assert ".strip()" in (folder / "code/api/slug.py").read_text()
    assert "docs/setup.md" in (site.path / "README.md").read_text()

    script = said.partition("Try next:\n")[2].partition("Then,")[0]
    run = subprocess.run(["sh", "-ec", script], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert (folder / "code/tools/AUTHORS").read_text() == "The owner\nThe testers\n"
    assert "1024" in (folder / "code/tools/sizes.py").read_text()
    assert "+Read the [set-up guide](docs/install.md)" in run.stdout
    assert "docs/install.md" in (site.path / "README.md").read_text()


def test_the_demo_refuses_a_folder_that_holds_anything(fresh, repo):
    assert "not an empty folder" in fresh.run("demo", repo.path, status=2).stderr
    assert [path.name for path in repo.path.iterdir()] == [".git"]
