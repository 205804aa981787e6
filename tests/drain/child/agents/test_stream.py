import json

from drain.child.agents.interface import AgentOptions
from drain.child.agents.run import LONGEST_EVENT, AgentRun
from fleet.config.settings import Worker
from fleet.process.log import Log
from fleet.secrets.mask import Mask


def test_events_cut_anywhere_are_read_after_noise_and_an_overlong_line(tmp_path):
    log = Log(tmp_path / "log", Mask([]))
    run = AgentRun("night", AgentOptions(Worker(agent="claude"), 2, False, tmp_path), log)
    run.feed(b"\xff not JSON\n[]\n" + b"x" * LONGEST_EVENT)
    message = {"id": "m", "content": [{"type": "text", "text": "héllo"}], "usage": {"input_tokens": 7}}
    event = json.dumps({"type": "assistant", "message": message}, ensure_ascii=False)
    for byte in f"x\n{event}\n{event}\n".encode():
        run.feed(bytes([byte]))
    assert log.end_output().endswith(" not JSON\n[]\n(an overlong event is left out)\nhéllo\nhéllo\n")
    assert (run.usage().tokens_in, run.usage().charged_usd) == (7, 2)
