import msgspec
import pytest

from drain.child.cluster import bundles, messages
from drain.child.program import ChildRequest, ChildResult
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.errors import LostTry
from drain.workspace.workspace import NamedWorker, open_workspace
from fleet.errors import BadInput
from fleet.git.mirror import Blob, Mirror
from fleet.git.work_size import WorkLimit
from fleet.home import Home
from fleet.secrets.mask import Mask
from gate.model.events import Usage
from nightdesk.runtime import config

LIMIT = WorkLimit(bytes=10_000, files=10)


@pytest.mark.parametrize(
    ("address", "complaint"),
    [
        ("tcp://scheduler.invalid:8786", "is not loopback"),
        ("192.0.2.1:8786", "is not loopback"),
        ("tcp://127.0.0.1.invalid:8786", "is not loopback"),
        ("tls://scheduler.invalid:8786", "go together"),
        ("ws://127.0.0.1:8786", "is HOST:PORT"),
    ],
)
def test_an_address_without_tls_is_refused_when_the_config_is_read(tmp_path, address, complaint):
    with pytest.raises(BadInput, match=complaint):
        config.parse(f"projects: []\nnight:\n  cluster: {address}\n", Home(tmp_path))


@pytest.mark.parametrize(
    "reply", [{"child": ChildResult(usage=Usage(charged_usd=-5))}, {"child": ChildResult(), "commit": "--all"}, "text"]
)
def test_a_reply_that_cannot_be_true_is_an_outage(reply):
    with pytest.raises(LostTry):
        messages.decode_reply(msgspec.msgpack.encode(reply), Mask([]), LIMIT)


@pytest.mark.parametrize(("size", "cut", "complaint"), [(10, 30, "broken bundle"), (12_000, 0, "limits.work")])
def test_work_that_is_torn_or_too_large_never_reaches_the_mirror(tmp_path, size, cut, complaint):
    there, scratch, mirror = (Mirror.scratch(tmp_path / name, "") for name in ("there", "scratch", "mirror"))
    start = there.commit_tree(there.git.text("mktree"), [], "Start")
    bundles.unpack(scratch, bundles.pack(there, start))
    work = there.commit(start, {"file": Blob("100644", there.write(b"0" * size))}, "Work")
    bundle = bundles.pack(there, work, start)
    with pytest.raises(LostTry, match=complaint):
        bundles.take_work(scratch, mirror, start, work, bundle[: len(bundle) - cut], limit=LIMIT)
    assert mirror.git.text("count-objects").startswith("0 objects")


def test_a_request_carries_the_projects_ports(desk, repo):
    repo.commit({"a": ""})
    desk.enrol(repo, ports=[5432])
    desk.hire("true")
    home = Home(desk.home)
    settings = config.load(home)
    base = Base.sync(home, settings, settings.project("site"))
    child = ChildRequest("t0001", NamedWorker("script", settings.workers["script"]), b"", 0)
    with open_workspace(RunContext(home, settings, print), base, "t0001") as workspace:
        encoded = messages.encode_request(workspace, child, base.commit, b"")
    assert msgspec.msgpack.decode(encoded, type=messages.ClusterRequest).project.ports == [5432]
