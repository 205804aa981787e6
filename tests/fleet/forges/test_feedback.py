"""Comments, rights and failed jobs, on Gitea and on the stand-ins for GitHub and GitLab."""

import httpx

from fleet import forges
from fleet.config.settings import ForgeSettings
from fleet.forges.feedback.gitea import GiteaFeedback
from fleet.forges.feedback.interface import Comment, FailedJob
from tests.fleet.forges.gitea import PASSWORD, USER
from tests.fleet.forges.servers import TOKEN, serving
from tests.fleet.forges.servers_github import GitHub
from tests.fleet.forges.servers_gitlab import GitLab

ANN = {"id": 7, "login": "ann", "username": "ann"}
BOB = {"id": 8, "login": "bob", "username": "bob"}


def serve(server, answers):
    """Answer these paths below the repository. A list is served in pages."""

    def answer(call):
        found = answers.get(call.path.removeprefix(f"{server.root}/"))
        return server.page(call, found) if isinstance(found, list) else found

    server.before = answer


def test_github_gives_the_comments_that_stand_and_their_authors_rights():
    line = {"user": ANN, "body": "Why?", "path": "a.py", "line": None, "original_line": 4}
    answers = {
        "issues/1/comments": [{"id": id, "user": None, "body": "Old."} for id in range(101)]
        + [{"id": 101, "user": ANN, "body": "/revise", "minimized": {"reason": "outdated"}}],
        "pulls/1/reviews": [
            {"id": 1, "user": ANN, "body": "No.", "state": "CHANGES_REQUESTED"},
            {"id": 2, "user": BOB, "body": "No.", "state": "CHANGES_REQUESTED"},
            {"id": 3, "user": BOB, "body": "", "state": "APPROVED"},
            {"id": 4, "user": ANN, "body": "Draft.", "state": "PENDING"},
        ],
        "pulls/1/comments": [line | {"id": id, "pull_request_review_id": id} for id in (1, 4)],
        "collaborators/ann/permission": (200, {"permission": "write"}),
        "collaborators/bob/permission": (200, {"permission": "read"}),
        "collaborators/cy/permission": (403, {"message": "Resource not accessible"}),
    }
    with serving(GitHub()) as server:
        serve(server, answers)
        api = server.connect().feedback()
        assert list(api.comments(1))[101:] == [
            Comment("review-1", "ann", "ann", "No.", requests_changes=True),
            Comment("line-1", "ann", "ann", "Why?", "a.py", 4),
        ]
        assert [api.may_write(name) for name in ("ann", "bob", "cy", "x[bot]", "")] == [True, False, None, False, False]


def test_the_store_of_a_github_log_gets_no_token():
    run = {"id": 5, "name": "test", "conclusion": "failure", "output": {}, "app": {"slug": "github-actions"}}
    with serving(GitHub()) as server, serving(GitHub()) as store:
        store.script.append((200, f"FAILED {TOKEN}".encode()))
        answers = {
            "commits/abc/status": (200, {"statuses": [{"state": "error", "context": "ci", "description": "Broke."}]}),
            "commits/abc/check-runs": (200, {"check_runs": [run, run | {"conclusion": "cancelled"}]}),
            "actions/jobs/5/logs": (302, b"", {"Location": f"http://{store.host}/log"}),
        }
        serve(server, answers)
        forge = server.connect()
        status, job = forge.feedback().failed_jobs("abc")
        assert (status, forge.read_log(job.log_path)) == (FailedJob("ci", "Broke."), "FAILED ***")
        assert "Authorization" not in store.calls[0].headers


def test_gitlab_gives_notes_rights_and_the_latest_failed_jobs():
    notes = [
        {"id": 1, "author": ANN, "body": "added 1 commit", "system": True},
        {"id": 2, "author": ANN, "body": "requested changes", "system": True},
        {"id": 3, "author": ANN, "body": "Why?", "position": {"new_path": "a.py", "new_line": None, "old_line": 4}},
        {"id": 4, "author": BOB, "body": "Settled.", "resolved": True},
        {"id": 5, "author": BOB, "body": "requested changes", "system": True},
        {"id": 6, "author": BOB, "body": "approved this merge request", "system": True},
    ]
    answers = {
        "merge_requests/1/discussions": [{"notes": [note]} for note in notes],
        "merge_requests/1/notes": (201, {}),
        "members/all/7": (200, {"access_level": 30}),
        "members/all/8": (200, {"access_level": 20}),
        "repository/commits/abc/statuses": [
            {"id": 4, "name": "retried", "status": "success"},
            {"id": 3, "name": "retried", "status": "failed"},
            {"id": 2, "name": "optional", "status": "failed", "allow_failure": True},
            {"id": 1, "name": "test", "status": "failed", "description": None},
        ],
        "jobs/1/trace": (200, b"FAILED"),
    }
    with serving(GitLab()) as server:
        serve(server, answers)
        forge = server.connect()
        api = forge.feedback()
        assert list(api.comments(1)) == [
            Comment("note-2", "ann", "7", "", requests_changes=True),
            Comment("note-3", "ann", "7", "Why?", "a.py", 4),
        ]
        assert [api.may_write(account) for account in "789"] == [True, False, False]
        assert [forge.read_log(job.log_path) for job in api.failed_jobs("abc")] == ["FAILED"]
        api.post(1, "Revised.")
        assert (server.calls[-1].method, server.calls[-1].body) == ("POST", {"body": "Revised."})


def test_gitlab_gives_the_failed_jobs_of_a_pipeline_for_merged_results():
    pipeline = {"id": 5, "project_id": 1, "sha": "merge", "ref": "refs/merge-requests/1/merge", "status": "failed"}
    answers = {
        "merge_requests/1": (200, {"head_pipeline": pipeline}),
        "repository/commits/merge": (200, {"parent_ids": ["base", "abc"]}),
        "repository/commits/abc/statuses": [],
        "repository/commits/later/statuses": [],
        "/api/v4/projects/1/pipelines/5/jobs": [{"id": 3, "name": "test", "status": "failed"}],
        "/api/v4/projects/1/jobs/3/trace": (200, b"FAILED"),
    }
    with serving(GitLab()) as server:
        serve(server, answers)
        forge = server.connect()
        assert [forge.read_log(job.log_path) for job in forge.feedback().failed_jobs("abc", 1)] == ["FAILED"]
        assert list(forge.feedback().failed_jobs("later", 1)) == []


def test_gitea_hears_those_whom_a_team_lets_write_the_code(gitea):
    gitea.api("POST", "/orgs", username="makers")
    gitea.api("POST", "/orgs/makers/repos", name="site")
    rights = {"team-writer": "write", "team-reader": "read", "team-stranger": None}
    for name, right in rights.items():
        gitea.api("POST", "/admin/users", username=name, email=f"{name}@example.invalid", password=PASSWORD)
        if right:
            units = {"repo.code": right, "repo.pulls": "write"}
            team = gitea.api("POST", "/orgs/makers/teams", name=name, includes_all_repositories=True, units_map=units)
            gitea.api("PUT", f"/teams/{team['id']}/members/{name}")

    def answers(*scopes):
        asked = {"name": " ".join(scopes), "scopes": scopes}
        made = httpx.post(f"{gitea.url}/api/v1/users/{USER}/tokens", auth=(USER, PASSWORD), json=asked, trust_env=False)
        section = ForgeSettings(kind="gitea", token_command=f"echo {made.json()['sha1']}")
        api = forges.connect(f"{gitea.url}/makers/site.git", {gitea.host: section}).feedback()
        return [api.may_write(name) for name in rights]

    assert answers("write:repository", "read:organization") == [True, False, False]
    assert answers("write:repository") == [None, None, False]


def test_jobs_of_one_name_in_two_gitea_workflows_have_their_own_logs():
    pages = {id: f"/owner/site/actions/runs/{id}/jobs/0" for id in (1, 2)}
    statuses = [{"status": "failure", "context": f"W{id} / test (push)", "target_url": pages[id]} for id in pages]
    with serving(GitHub()) as server:
        server.script += [(200, {"statuses": statuses}), (200, {"statuses": None})]
        server.script.append((200, {"workflow_runs": [{"id": id} for id in pages]}))
        for id, page in pages.items():
            job = {"id": id, "name": "test", "conclusion": "failure", "html_url": f"http://{server.host}{page}"}
            server.script.append((200, {"jobs": [job]}))
        jobs = GiteaFeedback(server.connect().api, "").failed_jobs("abc")
        assert [job.log_path for job in jobs] == ["/actions/jobs/1/logs", "/actions/jobs/2/logs"]
