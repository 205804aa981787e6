import os
import sys
from contextlib import asynccontextmanager

import anyio
import httpx
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from fleet.home import Home
from nightdesk.server import app

pytestmark = pytest.mark.slow

VERBS = "list show inbox claim accept renew release finish note propose escalate add ask reply attend wait"


@asynccontextmanager
async def connected(way, desk, far, url):
    if way.startswith("stdio"):
        words, world = (["--as", "far"], desk.env()) if way == "stdio" else ([], far.world)
        command = ["-P", "-m", "nightdesk", "mcp", *words]
        async with Client(StdioServerParameters(command=sys.executable, args=command, env=os.environ | world)) as mcp:
            yield mcp
        return
    async with (
        httpx2.AsyncClient(headers=far.headers, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=way.removeprefix("http ")) as mcp,
    ):
        yield mcp


@pytest.mark.parametrize("way", ["stdio", "stdio remote", "http auto", "http legacy"])
def test_an_agent_works_an_entry_through_the_tools(desk, repo, task, far, url, way):
    async def work():
        async with connected(way, desk, far, url) as mcp:

            async def call(tool, *, fails=False, **arguments):
                result = await mcp.call_tool(tool, arguments)
                assert result.is_error == fails, result.content
                return result.content[0].text if fails else result.structured_content

            tools = {tool.name: tool for tool in (await mcp.list_tools()).tools}
            assert set(tools) == set(VERBS.split())
            assert ("bundle" in tools["finish"].input_schema["properties"]) == way.startswith("stdio")
            assert "no verb 'decide'" in await call("decide", id=task, fails=True)
            assert "missing required field `id`" in await call("show", fails=True)
            held = {"id": task, "token": (await call("claim"))["token"]}
            assert f"Refused: far already holds {task}" in await call("claim", fails=True)
            assert (await call("note", text='["é", null]', **held))["notes"][0]["text"] == '["é", null]'
            assert "verify exited 1" in await call("finish", fails=True, **held)
            repo.commit({"answer": "42"})
            assert (await call("finish", **held))["state"] == "done"
            await call("add", project="site", title="added", verify="sh test.sh", after=[task])
            await call("ask", project="site", title="asked", verify="sh test.sh", wait=1)
            assert [entry["title"] for entry in (await call("list"))["entries"]] == ["added", "asked"]
            assert (await call("add", project="site", title="flaky", verify="sh test.sh", repeat=9))["repeat"] == 9
            assert (await call("add", project="site", title="docs", unverified=True))["contract"] == "unverified"
            assert "site a check" in await call("add", project="site", title="bug", new_test=True, fails=True)
            assert "has no finding 'risk'" in await call("add", project="site", finding="risk", fails=True)

    anyio.run(work)
    assert desk.show(task)["attempts"][0]["worker"] == "far"
    assert ("unvouched: true" in (desk.home / "queue" / "t0002.md").read_text()) == (way != "stdio")


def test_without_the_sdk_only_mcp_is_missing(desk, far, url, _server, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert "nightdesk[mcp]" in desk.run("mcp", "--as", "near", status=1).stderr
    _server[0]["app"] = app.build(Home(desk.home), None)
    with httpx.Client(trust_env=False) as http:
        assert "nightdesk[mcp]" in http.post(f"{url}/mcp", headers=far.headers).text
        assert "nightdesk serve --link" in http.get(url).text
    far("list")
