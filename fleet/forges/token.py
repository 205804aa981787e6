"""A forge's token, fetched when it is first needed."""

import os
import re
import signal
import subprocess
import threading
from contextlib import suppress

from fleet.config.settings import ForgeSettings
from fleet.forges.interface import ForgeError

TIMEOUT_S = 30


class ForgeToken:
    """The token that one section of `forges:` gives, from a variable or from a command.

    No error quotes the command or its output: either may hold the token.
    """

    def __init__(self, key: str, section: ForgeSettings) -> None:
        self.configured = bool(section.token_env or section.token_command)
        self.where = f"`forges: {key}:` in config.yaml"  # how messages point to the section
        self._section = section
        self._lock = threading.Lock()
        self._result: str | ForgeError | None = None

    def value(self) -> str:
        """Return the token. It is fetched once, and a failure is remembered too."""
        with self._lock:
            if self._result is None:
                try:
                    self._result = self._fetch()
                except ForgeError as error:
                    self._result = error
        if isinstance(self._result, ForgeError):
            raise self._result
        return self._result

    def _fetch(self) -> str:
        if self._section.token_env:
            text = os.environ.get(self._section.token_env, "")
            source = f"the variable {self._section.token_env}"
            advice = f"set it where the night runs, or change `token_env` under {self.where}"
        elif self._section.token_command:
            text = self._run_command(self._section.token_command)
            source = "the output of `token_command`"
            advice = f"change the command under {self.where}"
        else:
            raise ForgeError(f"there is no token; set `token_env` or `token_command` under {self.where}")
        token = text.strip().partition("\n")[0].strip()  # Password managers print notes below the secret.
        if not token:
            raise ForgeError(f"{source} holds no token; {advice}")
        if not re.fullmatch(r"[!-~]+", token):
            raise ForgeError(f"{source} holds spaces or other characters that no token has; {advice}")
        return token

    def _run_command(self, command: str) -> str:
        """Return a shell command's output. It has no terminal to prompt on, and is killed if it takes too long."""
        with subprocess.Popen(
            command,
            shell=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as process:
            try:
                stdout, _ = process.communicate(timeout=TIMEOUT_S)
            except BaseException as error:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                if isinstance(error, subprocess.TimeoutExpired):
                    raise self._command_error(f"gave no answer in {TIMEOUT_S} s") from None
                raise
        if process.returncode:
            raise self._command_error(f"ended with exit {process.returncode}")
        return stdout.decode("utf-8-sig", errors="replace")

    def _command_error(self, what_happened: str) -> ForgeError:
        advice = "run it by hand to see why. If it works there, its keyring may be shut to the timer: use `token_env`"
        return ForgeError(f"`token_command` under {self.where} {what_happened}; {advice}")
