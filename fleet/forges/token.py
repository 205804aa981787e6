"""A forge's token, fetched when it is first needed."""

import os
import re
import signal
import subprocess
import threading
from contextlib import suppress

from fleet.config import settings
from fleet.forges.interface import ForgeError

TIMEOUT_S = 30


class Token:
    """No error quotes the command or its output: either may hold the token."""

    def __init__(self, key: str, section: settings.ForgeSettings) -> None:
        self.configured = bool(section.token_env or section.token_command)
        self.where = f"`forges: {key}:` in config.yaml"
        self._section = section
        self._lock = threading.Lock()
        self._found: str | ForgeError | None = None

    def value(self) -> str:
        with self._lock:
            if self._found is None:
                try:
                    self._found = self._fetch()
                except ForgeError as error:
                    self._found = error
        if isinstance(self._found, ForgeError):
            raise self._found
        return self._found

    def _fetch(self) -> str:
        if variable := self._section.token_env:
            source, text = f"the variable {variable}", os.environ.get(variable, "")
            mend = f"set it where the night runs, or change `token_env` under {self.where}"
        elif command := self._section.token_command:
            source, text = "the output of `token_command`", self._run(command)
            mend = f"change the command under {self.where}"
        else:
            raise ForgeError(f"there is no token; set `token_env` or `token_command` under {self.where}")
        token = text.strip().partition("\n")[0].strip()  # password managers print notes below the secret
        if not token:
            raise ForgeError(f"{source} holds no token; {mend}")
        if not re.fullmatch(r"[!-~]+", token):
            raise ForgeError(f"{source} holds spaces or other characters that no token has; {mend}")
        return token

    def _run(self, command: str) -> str:
        with subprocess.Popen(
            command,
            shell=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as process:
            try:
                out, _ = process.communicate(timeout=TIMEOUT_S)
            except BaseException as error:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                if isinstance(error, subprocess.TimeoutExpired):
                    raise self._failed(f"gave no answer in {TIMEOUT_S} s") from None
                raise
        if process.returncode:
            raise self._failed(f"ended with exit {process.returncode}")
        return out.decode("utf-8-sig", errors="replace")

    def _failed(self, how: str) -> ForgeError:
        return ForgeError(f"`token_command` under {self.where} {how}; run it by hand to see why")
