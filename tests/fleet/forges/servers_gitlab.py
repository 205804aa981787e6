"""The endpoints of GitLab's REST API that the desk calls, for a project in a subgroup."""

from tests.fleet.forges.servers import Server


class GitLab(Server):
    kind, name, root = "gitlab", "group/team/site", "/api/v4/projects/group%2Fteam%2Fsite"
    checking = 0

    def report(self, commit, name, state):
        status = {"failure": "failed", "pending": "running"}.get(state, state)
        self.ci.append({"id": len(self.ci) + 1, "sha": commit, "ref": name, "source": "push", "status": status})

    def only_squash(self):
        self.settings["squash_option"] = "always"

    def _shown(self, request):
        conflict = request.branch in self.conflicts
        return {
            "id": 1000 + request.number,
            "iid": request.number,
            "title": request.title,
            "web_url": f"http://{self.host}/{self.name}/-/merge_requests/{request.number}",
            "state": "opened" if request.state == "open" else request.state,
            "sha": self.heads[request.branch],
            "source_branch": request.branch,
            "target_branch": request.base,
            "source_project_id": 2 if request.fork else 1,
            "target_project_id": 1,
            "detailed_merge_status": "checking" if self.checking else "conflict" if conflict else "mergeable",
        }

    def _project(self, call):
        return 200, {"id": 1, "squash_option": "default_off", "builds_access_level": "enabled", **self.settings}

    def _list(self, call):
        asked = {key: call.query[key] for key in ("source_branch", "target_branch", "state") if key in call.query}
        wanted = asked.items() - {("state", "all")}
        return self.page(call, [one for one in map(self._shown, reversed(self.requests)) if wanted <= one.items()])

    def _create(self, call):
        branch, base = call.body["source_branch"], call.body["target_branch"]
        if branch not in self.heads:
            return 400, {"message": {"source_branch": ["does not exist"]}}
        if self.has_open(branch, base):
            return 409, {"message": ["Another open merge request already exists for this source branch: !1"]}
        return 201, self._shown(self.add(branch, base, call.body["title"], call.body["description"]))

    def _get(self, call, request):
        return 200, self._shown(request)

    def _update(self, call, request):
        if "state_event" in call.body:
            request.state = {"close": "closed", "reopen": "open"}[call.body["state_event"]]
        request.title = call.body.get("title", request.title)
        request.body = call.body.get("description", request.body)
        return 200, self._shown(request)

    def _merge(self, call, request):
        if self.checking or request.state != "open" or request.branch in self.conflicts:
            self.checking = max(self.checking - 1, 0)
            return 405, {"message": "405 Method Not Allowed"}
        if call.body.get("sha") not in (None, head := self.heads[request.branch]):
            return 409, {"message": f"SHA does not match HEAD of source branch: {head}"}
        if self.settings.get("squash_option") == "always" and not call.body.get("squash"):
            return 422, {"message": "Branch cannot be merged"}
        request.state, request.method = "merged", "squash" if call.body.get("squash") else "merge"
        return 200, self._shown(request)

    def _pipelines(self, call):
        if self.settings.get("builds_access_level") == "disabled":
            return 403, {"message": "403 Forbidden"}
        return self.page(call, [one for one in reversed(self.ci) if call.query.get("sha") in (None, one["sha"])])

    routes = (
        ("GET", "", _project),
        ("GET", "/merge_requests", _list),
        ("POST", "/merge_requests", _create),
        ("GET", r"/merge_requests/(?P<number>\d+)", _get),
        ("PUT", r"/merge_requests/(?P<number>\d+)", _update),
        ("PUT", r"/merge_requests/(?P<number>\d+)/merge", _merge),
        ("GET", "/pipelines", _pipelines),
    )
