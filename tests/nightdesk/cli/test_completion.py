import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
eval "$(_NIGHTDESK_COMPLETE=bash_source nightdesk)"
COMP_WORDS=(nightdesk "$@"); COMP_CWORD=$#
_nightdesk_completion nightdesk
echo "${COMPREPLY[@]}"
"""


@pytest.mark.parametrize(
    ("words", "offered"),
    [(["esc"], "escalate"), (["decide", "drop", "u"], "upload"), (["add", "--project", "s"], "site")],
)
def test_bash_completes_commands_ids_and_projects(desk, words, offered):
    desk.add("--id", "upload")
    env = {**os.environ, **desk.env(), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assert subprocess.check_output(["bash", "-c", SCRIPT, "bash", *words], env=env, text=True).strip() == offered
