"""The endpoints of GitHub's REST API that the desk calls, at Enterprise Server's root."""

from tests.fleet.forges.servers import Server

_ALLOWED_BY = {"merge": "allow_merge_commit", "squash": "allow_squash_merge", "rebase": "allow_rebase_merge"}


class GitHub(Server):
    kind, name, root = "github", "owner/site", "/api/v3/repos/owner/site"
    linear_history = False

    def report(self, commit, name, state):
        self.ci.append(("status", commit, {"context": name, "state": state}))

    def run(self, commit, conclusion):
        status = "completed" if conclusion else "in_progress"
        self.ci.append(("run", commit, {"status": status, "conclusion": conclusion}))

    def only_squash(self):
        self.settings |= {"allow_merge_commit": False, "allow_rebase_merge": False}

    def _shown(self, request):
        head = {"ref": request.branch, "label": f"owner:{request.branch}", "sha": self.heads[request.branch]}
        return {
            "number": request.number,
            "title": request.title,
            "html_url": f"http://{self.host}/owner/site/pull/{request.number}",
            "state": "open" if request.state == "open" else "closed",
            "merged_at": "2026-01-01T00:00:00Z" if request.state == "merged" else None,
            "head": head | {"repo": {"id": 2 if request.fork else 1}},
            "base": {"ref": request.base, "label": f"owner:{request.base}", "sha": "0" * 40, "repo": {"id": 1}},
        }

    def _repository(self, call):
        return 200, {"id": 1, "owner": {"login": "owner"}, **dict.fromkeys(_ALLOWED_BY.values(), True), **self.settings}

    def _list(self, call):
        asked = {"state": "open"} | call.query
        shown = [
            pull
            for pull in map(self._shown, reversed(self.requests))
            if asked["state"] in ("all", pull["state"])
            and asked.get("head") in (None, pull["head"]["label"])
            and asked.get("base") in (None, pull["base"]["ref"])
        ]
        return self.page(call, shown)

    def _create(self, call):
        branch, base = call.body["head"], call.body["base"]
        if branch not in self.heads:
            error = {"field": "head", "code": "invalid"}
        elif self.has_open(branch, base):
            error = {"code": "custom", "message": f"A pull request already exists for owner:{branch}."}
        else:
            return 201, self._shown(self.add(branch, base, call.body["title"], call.body["body"]))
        return 422, {"message": "Validation Failed", "errors": [{"resource": "PullRequest", **error}]}

    def _get(self, call, request):
        return 200, self._shown(request)

    def _update(self, call, request):
        request.state = call.body.get("state", request.state)
        request.title = call.body.get("title", request.title)
        request.body = call.body.get("body", request.body)
        return 200, self._shown(request)

    def _merge(self, call, request):
        method = call.body.get("merge_method", "merge")
        if call.body.get("sha") not in (None, self.heads[request.branch]):
            return 409, {"message": "Head branch was modified. Review and try the merge again."}
        if request.state != "open" or request.branch in self.conflicts:
            return 405, {"message": "Pull Request is not mergeable"}
        if not self.settings.get(_ALLOWED_BY[method], True):
            return 405, {"message": f"{method.title()} commits are not allowed on this repository."}
        if self.linear_history and method == "merge":
            return 405, {"message": "This branch must not contain merge commits."}
        request.state, request.method = "merged", method
        return 200, {"sha": "1" * 40, "merged": True, "message": "Pull Request successfully merged"}

    def _status(self, call, commit):
        latest = {status["context"]: status for *of, status in self.ci if of == ["status", commit]}
        states = {status["state"] for status in latest.values()}
        state = "failure" if states & {"failure", "error"} else "success" if states == {"success"} else "pending"
        return self.page(call, list(latest.values()), lambda page: {"state": state, "statuses": page})

    def _runs(self, call, commit):
        runs = [run for *of, run in self.ci if of == ["run", commit]]
        return self.page(call, runs, lambda page: {"total_count": len(runs), "check_runs": page})

    routes = (
        ("GET", "", _repository),
        ("GET", "/pulls", _list),
        ("POST", "/pulls", _create),
        ("GET", r"/pulls/(?P<number>\d+)", _get),
        ("PATCH", r"/pulls/(?P<number>\d+)", _update),
        ("PUT", r"/pulls/(?P<number>\d+)/merge", _merge),
        ("GET", r"/commits/(?P<commit>\w+)/status", _status),
        ("GET", r"/commits/(?P<commit>\w+)/check-runs", _runs),
    )
