"""The page over HTTP, as a browser without script would use it."""

import html
import re

import httpx

from fleet.home import Home
from gate.model.roles import OWNER
from gate.storage.batch import Gate
from gate.verbs import adding, writing

HOSTILE = "<script>document.title='x'</script><img src=x onerror=alert(1)>\"'&amp;{{7*7}}\u202e" + "W" * 300


class Site:
    def __init__(self, desk, address, mount):
        self.desk, self.address, self._mount = desk, address, mount
        self.home = Home(desk.home)
        self.client = httpx.Client(
            base_url=address, follow_redirects=True, trust_env=False, verify=False
        )  # Plain HTTP, and loading the CA bundle is slow.

    def publish(self, url):
        self.desk.configure(page={"url": url})
        self._mount(self.home, url)

    def link(self):
        return self.desk.run("serve", "--link").stdout.strip()

    def ask(self, *titles, cls="task", why="Which way?"):
        """Entries that wait for the owner."""
        drafts = [adding.Draft(project="site", title=title, cls=cls, verify="sh test.sh") for title in titles]
        with Gate(self.home).batch(OWNER) as batch:
            ids = [page.entry.id for page in adding.add(batch, drafts, ["site"])]
            for id in ids:
                writing.escalate(batch, id, why)
        return ids

    def form(self, path="/"):
        """The hidden fields of a page."""
        response = self.client.get(path)
        assert response.status_code == 200, response.text.partition("<main")[2]
        found = re.findall(r'type="hidden" name="([^"]*)" value="([^"]*)"', response.text)
        return {html.unescape(name): html.unescape(value) for name, value in found}

    def send(self, fields, path="/", form=None):
        form = form or self.form(path)
        response = self.client.post(path, data=form | stamped(fields, form))
        while "Still working" in response.text:
            response = self.client.get(response.url)
        assert response.status_code == 200, response.text.partition("<main")[2]
        return html.unescape(response.text)

    def undo(self, page):
        """Press the first Undo of a page."""
        token, batch = (re.search(f'name="{name}" value="([^"]*)"', page)[1] for name in ("token", "undo"))
        return self.send({"undo": batch}, form={"token": token})

    def states(self):
        return [(entry["state"], entry["needs"]) for entry in sorted(self.desk.entries(), key=lambda e: e["id"])]

    def written(self):
        return {
            path: path.read_bytes() for name in ("queue", "traces") for path in self.home.root.glob(f"{name}/[!.]*.*")
        }


def stamped(fields, form):
    """The fields, with each answer's name completed as the page has it."""
    names = {}
    for name, value in form.items():
        if name.startswith("shown:"):
            id, (version, group) = name.removeprefix("shown:"), value.split()
            names[f"answer:{id}"] = f"answer:{id}@{version}"
            names[f"answer:{group.partition('@')[0]}"] = f"answer:{group}"
    return {names.get(name, name): value for name, value in fields.items()}


def review(desk, repo, text="[guide](guide.md)\n"):
    """A real night that repairs a dead link."""
    repo.commit({"README.md": text, "guide.md": "# Guide\n"})
    repo.move("guide.md", "docs/guide.md")
    desk.night()
    return next(entry["id"] for entry in desk.entries() if entry["state"] == "review")
