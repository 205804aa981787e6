"""Acting on each sent form once, however often it arrives, and keeping what came of it.

A form is known by a digest of all its fields. Its token differs on every page that is rendered, so a second tap has
the first one's digest, and a form that was changed or loaded again has another.
"""

import hashlib
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec

from fleet import files
from fleet.bugs import explain
from fleet.home import Home
from nightdesk.server.page.forms import FormFields, FormResult, SentForm

FormHandler = Callable[[Home, FormFields], FormResult]

_MAX_IN_MEMORY = 50
_MAX_ON_DISK = 500
_KEY = re.compile(r"[0-9a-f]{24}")
_CUT_OFF = FormResult(
    problems=("The server stopped while it worked on this, so only a part may be done. What is not is still asked.",)
)


@dataclass
class Submission:
    """A form that was taken. `is_overdue` says that the browser was told to wait, and has not seen the result yet."""

    address: str
    form: SentForm
    result: FormResult = field(default_factory=FormResult)
    finished: threading.Event = field(default_factory=threading.Event)
    is_overdue: bool = False


class Submissions:
    """The forms that the page has taken. Their results outlive the server in the cache, without what was typed."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._folder = home.cache / "forms"
        self._lock = threading.Lock()
        self._by_key: dict[str, Submission] = {}

    def start(self, address: str, form: SentForm, handler: FormHandler) -> str:
        """Have `handler` act on the form in a thread, unless the form has come before. Return its key."""
        digest = hashlib.sha256(msgspec.json.encode([address, form.token, form.fields]))
        key = digest.hexdigest()[:24]
        with self._lock:
            if key not in self._by_key and not self._read(key):
                self._forget_oldest()
                self._by_key[key] = submission = Submission(address, form)
                threading.Thread(target=self._act, args=(key, submission, handler)).start()
        return key

    def wait_for(self, key: str, seconds: float) -> FormResult | None:
        """Return a form's result, or None if it takes longer than this. An unknown key has an empty result."""
        submission = self._by_key.get(key)
        if not submission:
            return self._read(key) or FormResult()
        is_finished = submission.finished.wait(seconds)
        submission.is_overdue = not is_finished
        return submission.result if is_finished else None

    def overdue(self) -> dict[str, Submission]:
        """Return the slow forms whose results have not been shown, by key."""
        with self._lock:
            return {key: each for key, each in self._by_key.items() if each.is_overdue}

    def used_forms(self) -> dict[str, list[str]]:
        """Return the token of each recent form that was acted on, with the names of the fields that were not used."""
        with self._lock:
            latest = {each.form.token: each for each in self._by_key.values()}
        return {
            token: list(each.result.kept)
            for token, each in latest.items()
            if each.finished.is_set() and (not each.result.kept or each.result.kept != each.form.fields)
        }

    def _act(self, key: str, submission: Submission, handler: FormHandler) -> None:
        fields = submission.form.fields
        self._write(key, _CUT_OFF)
        try:
            submission.result = handler(self._home, fields)
        except Exception as error:
            submission.result = FormResult(problems=(f"That did not work: {explain(error, self._home)}",), kept=fields)
        finally:
            self._write(key, submission.result._replace(kept={}))
            submission.finished.set()

    def _read(self, key: str) -> FormResult | None:
        return files.read_cached(self._folder / key, FormResult) if _KEY.fullmatch(key) else None

    def _write(self, key: str, result: FormResult) -> None:
        with suppress(OSError):  # On a full disk, the result in memory still serves.
            files.replace(self._folder / key, msgspec.msgpack.encode(result))
            oldest_first = sorted(self._folder.iterdir(), key=lambda path: path.stat().st_mtime)
            for path in oldest_first[:-_MAX_ON_DISK]:
                path.unlink()

    def _forget_oldest(self) -> None:
        finished_keys = [key for key, each in self._by_key.items() if each.finished.is_set()]
        for key in finished_keys[:-_MAX_IN_MEMORY]:
            del self._by_key[key]
