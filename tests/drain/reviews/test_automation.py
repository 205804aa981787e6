"""Changes to git hooks and CI workflows: which count, and that none runs before the owner has seen it."""

import json

import pytest

from drain.reviews import automation
from drain.reviews.automation import calls
from drain.workspace.base import Base
from fleet.home import Home
from nightdesk.runtime import config
from tests.repos import Repo

pytestmark = pytest.mark.slow

WORKFLOW = ".github/workflows/ci.yml"
SOLVE = "echo 42 > answer"
SOLVE_AND_ADD_WORKFLOW = f"{SOLVE}; mkdir -p .github/workflows; echo 'on: push' > {WORKFLOW}"

CALLERS = {
    WORKFLOW: "jobs:\n  a:\n    steps:\n      - uses: ./tools/act\n      - uses: './'\n      - run: cat mkdocs.yml\n",
    "action.yml": "runs:\n  main: dist/index.js\n",
    ".gitlab-ci.yml": "include:\n- ci/one.yml\n- local: '/ci/more/*.yml'\njob:\n  script:\n    - cat compose.yml\n",
    "ci/one.yml": "include: ci/two.yml\n",
    ".pre-commit-config.yaml": "repos:\n- hooks:\n  - entry: python bin/lint.py src/app.py\n    files: src/app.py\n",
    "lefthook.yml": "pre-push:\n  commands:\n    a:\n      run: |\n        cd bin\n        ./push.sh\n",
    ".husky/pre-commit": "npm run check\n# sh bin/old.sh\ntest -f src/app.py\n",
    "package.json": json.dumps({"scripts": {"check": "node bin/check.js"}}),
    "bin/linked": '#!/bin/sh\n. "$(dirname "$0")/lib.sh"\nmake fmt\n',
    "bin/lib.sh": 'exec "$ROOT/bin/deep"\n',
    "Makefile": "fmt:\n\tsh bin/fmt.sh\nother:\n\tsh bin/other.sh\n",
}
IN_CI = """
    .github/workflows/new.yml .GitHub/Workflows/x.yml .gitea/workflows/a.yml .forgejo/workflows/a.yml Jenkinsfile
    .circleci/config.yml .woodpecker.yml .woodpecker/a.yml azure-pipelines.yml .buildkite/hooks/pre-command .travis.yml
    tools/act/run.js dist/index.js ci/two.yml ci/more/a.yml ci/behind-link.yml
""".split()
IN_HOOKS = """
    .githooks/post-merge web/.husky/pre-push prek.toml .simple-git-hooks.json bin/lint.py bin/push.sh bin/check.js
    bin/deep bin/fmt.sh bin/unlinked-yet bin/by-local-hook.sh bin/filter.sh
""".split()
ORDINARY = """
    src/app.py src/hooks/useThing.js mkdocs.yml compose.yml bin/old.sh bin/other.sh test/a.py .github/CODEOWNERS
    docs/Jenkinsfile.md ci/notes.md
""".split()


def changes(desk, start, tip):
    home = Home(desk.home)
    settings = config.load(home)
    return automation.find_changes(Base.sync(home, settings, settings.projects[0]), start, tip)


def install(repo, path, script):
    repo.write({path: f"#!/bin/sh\n{script}\n"})
    (repo.path / path).chmod(0o755)


@pytest.fixture
def origin(desk, repo, task, tmp_path):
    repo.git("clone", "--bare", ".", str(tmp_path / "origin" / ".git"))
    repo.git("remote", "add", "origin", "../origin/.git")
    desk.configure(push=True)
    return Repo(tmp_path / "origin")


def test_hooks_workflows_and_what_they_plainly_call_count_and_nothing_else(desk, repo):
    repo.write(CALLERS)
    install(repo, ".git/hooks/post-commit", f"sh {repo.path}/bin/by-local-hook.sh")
    (repo.path / ".git/hooks/pre-commit").symlink_to("../../bin/linked")
    (repo.path / ".git/hooks/pre-push").symlink_to("../../bin/unlinked-yet")
    (repo.path / ".github/workflows/link.yml").symlink_to("../../ci/behind-link.yml")
    repo.git("config", "filter.mine.smudge", "bin/filter.sh %f")
    start = repo.commit()
    repo.git("switch", "-c", "work")
    tip = repo.commit(dict.fromkeys([*IN_CI, *IN_HOOKS, *ORDINARY], "new\n"))
    assert changes(desk, start, tip) == (sorted(IN_HOOKS), sorted(IN_CI))


def test_a_mode_a_rename_a_link_and_a_change_that_was_put_back_count(desk, repo):
    repo.git("config", "core.hooksPath", "tools")
    start = repo.commit({"tools/pre-push": "", "tools/build": "", ".travis.yml": "", "package.json": "{}"})
    repo.git("switch", "-c", "work")
    repo.commit({"Jenkinsfile": ""})
    repo.move(".travis.yml", "old.yml")
    (repo.path / "tools/pre-push").chmod(0o755)
    (repo.path / ".github").symlink_to("elsewhere")
    tip = repo.commit({"Jenkinsfile": None, "tools/build": "new", "package.json": '{"version": "2"}'})
    assert changes(desk, start, tip) == (["tools/pre-push"], [".github", ".travis.yml", "Jenkinsfile"])
    with_hook = repo.commit({"package.json": '{"simple-git-hooks": {"pre-push": "true"}}'})
    assert changes(desk, tip, with_hook).hooks == ["package.json"]


def test_a_childs_workflow_is_pushed_only_once_the_owner_approves(desk, origin, task):
    desk.hire(SOLVE_AND_ADD_WORKFLOW)
    note = " ".join(desk.night().split())
    assert "changes CI workflows" in note and "not pushed until you approve" in note
    assert "decide approve" in desk.report()
    [group] = desk.json("decide")["groups"]
    assert group["needs_approval"] and "+on: push" in group["entries"][0]["excerpt"]
    assert f"nightdesk diff {group['entries'][0]['id']}" in desk.run("decide").stdout
    desk.next_night()
    assert origin.branches() == []
    desk.run("decide", "approve", task)
    assert origin.blob(origin.branches()[0], WORKFLOW) == b"on: push\n"


def test_approving_failed_work_does_not_approve_its_workflow_and_merge_does(desk, origin, task):
    desk.hire(SOLVE_AND_ADD_WORKFLOW.replace("42", "43"))
    desk.night()
    desk.run("escalate", task, "Look.")
    assert "not pushed until you approve" in desk.run("decide", "approve", task).stderr
    assert origin.branches() == []
    assert "no forge" in desk.run("decide", "merge", task, status=1).stderr
    assert len(origin.branches()) == 1


def test_the_desks_own_repair_of_a_workflow_is_flagged_and_pushed(desk, repo, origin):
    steps = "on: push\njobs:\n  a:\n    steps:\n      - uses: actions/checkout@v4\n      - uses: ./old\n"
    repo.commit({WORKFLOW: steps, "old/action.yml": "name: Mine\n"})
    repo.move("old", "new")
    repo.git("push", "origin", "main")
    assert "changes CI workflows" in " ".join(desk.night().split())
    assert len(origin.branches()) == 1


@pytest.mark.parametrize("through", ["its own hook", "the owner's hook"])
def test_a_merge_runs_none_of_the_works_code(desk, repo, task, tmp_path, through):
    repo.git("config", "core.hooksPath", ".githooks")
    install(repo, ".githooks/post-merge", "true" if through == "its own hook" else "for f in *.cfg; do . ./$f; done")
    repo.commit()
    target = ".githooks/post-merge" if through == "its own hook" else "new.cfg"
    desk.hire(f"{SOLVE}; echo 'touch {tmp_path}/ran' >> {target}")
    desk.night()
    assert "hook run post-merge" in desk.run("decide", "merge", task).stderr
    assert (repo.path / "answer").read_text() == "42\n" and not (tmp_path / "ran").exists()
    repo.git("hook", "run", "post-merge", "--", "0")
    assert (tmp_path / "ran").exists()


def test_a_merge_that_a_filter_would_run_is_left_to_the_owner(desk, repo, task, tmp_path):
    repo.commit({".gitattributes": "*.txt filter=mine\n", "filter.sh": "cat\n"})
    repo.git("config", "filter.mine.smudge", "sh filter.sh")
    desk.hire(f"{SOLVE}; echo 'touch {tmp_path}/ran' >> filter.sh; touch z.txt")
    desk.night()
    assert "filter.sh" in desk.run("decide", "merge", task, status=1).stderr
    assert not (tmp_path / "ran").exists()


def test_only_a_hook_that_can_start_no_code_is_inert():
    inert = ['git lfs post-merge "$@"', "if [ -f a ]; then echo $(date) >> log; fi", "env > seen"]
    others = ["make", "echo $(./a)", "env npm ci", "uv run echo", "git pull", "./cat", "#!/usr/bin/python\n", "$TOOL"]
    assert [script for script in inert + others if calls.is_inert(script)] == inert
