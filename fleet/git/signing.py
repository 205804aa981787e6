"""Signing a commit with the owner's key, where that needs no prompt."""

import os
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path

from fleet.errors import DeskError
from fleet.git.as_owner import OwnersGit, with_settings

WAIT_S = 20  # A key that waits for a touch or a click never answers.


class CannotSign(DeskError):
    """The key is missing, or needs a prompt."""


def signed_commit(owner: OwnersGit, arguments: list[str], message: bytes, env: dict[str, str]) -> str:
    """Run `git commit-tree -S ARGUMENTS`, and return the commit. Raises CannotSign."""
    with tempfile.TemporaryDirectory(dir=owner.mirror) as scratch:
        variables = with_settings(env, _without_pinentry(owner, Path(scratch)))
        with owner.git.start("commit-tree", "-S", *arguments, env=variables) as process:
            try:
                stdout, stderr = process.communicate(message, timeout=WAIT_S)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                raise CannotSign(f"your key did not answer in {WAIT_S} s") from None
    if process.returncode:
        said = stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("error: ")
        raise CannotSign(f"your key is missing or needs a prompt ({said})")
    return stdout.decode().strip()


def _without_pinentry(owner: OwnersGit, scratch: Path) -> dict[str, str]:
    """Return the setting that makes GnuPG fail where it would open a dialog. ssh-keygen has nowhere to ask."""
    settings = owner.settings
    key_format = settings.get("gpg.format", "openpgp")
    if key_format == "openpgp":
        program = settings.get("gpg.openpgp.program") or settings.get("gpg.program") or "gpg"
    else:
        program = settings.get(f"gpg.{key_format}.program") or ("gpgsm" if key_format == "x509" else "")
    if Path(program).name not in ("gpg", "gpg2", "gpgsm"):
        return {}
    script = scratch / "sign"
    command = shlex.join([str(Path(program).expanduser()), "--batch", "--pinentry-mode", "error"])
    script.write_bytes(os.fsencode(f'#!/bin/sh\nexec {command} "$@"\n'))
    script.chmod(0o700)
    return {f"gpg.{key_format}.program": str(script)}
