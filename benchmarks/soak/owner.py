"""What the owner can do in a day. A step that yields lets a night pass."""

from collections.abc import Generator, Iterator, Mapping

from benchmarks.soak import verdicts
from benchmarks.soak.cases import Case
from benchmarks.soak.desk import Entry
from benchmarks.soak.repository import Repository, Sight
from benchmarks.soak.world import World

Days = Iterator[None]


class Owner:
    """`lies` gathers the answers of the desk that git showed to be untrue."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.lies: list[str] = []
        self._queue: dict[str, Entry] | None = None
        self._sights: dict[str, Sight] = {}

    def wake(self) -> None:
        morning = self.world.runs[-1].after
        self._queue = morning.queue
        self._sights = dict(morning.sights)

    def sight(self, repository: Repository) -> Sight:
        if repository.name not in self._sights:
            self._sights[repository.name] = repository.look()
        return self._sights[repository.name]

    def entries(self) -> list[Entry]:
        """Return the open entries."""
        if self._queue is None:
            self._queue = self.world.desk.queue()
        return [entry for entry in self._queue.values() if entry.is_open]

    def entry(self, case: Case) -> Entry | None:
        return next((entry for entry in self.entries() if entry.key == (case.project, case.name)), None)

    def is_mended(self, case: Case) -> bool:
        return case.is_mended(case.repository.files(self.sight(case.repository).base))

    def touch(self, repository: Repository) -> Repository:
        """Return a repository that is about to be changed, so that it is looked at again."""
        self._sights.pop(repository.name, None)
        return repository

    def commit(self, repository: Repository, *commits: Mapping[str, str | None]) -> None:
        self.touch(repository).pull()
        for files in commits:
            repository.commit(files)
        repository.share()

    def tell(self, *words: str) -> bool:
        self._queue = None
        return self.world.desk.ask(*words)

    def decide(self, answer: str, case: Case, *words: str) -> bool:
        entry = self.entry(case)
        if not entry:
            return False
        branch = self.sight(case.repository).branches.get(entry.branch or "")
        self.touch(case.repository)
        if not self.tell("decide", answer, entry.id, *words):
            return False
        if answer == "retry":
            self.world.retried[case] = len(self.world.runs)
        if answer == "retry" and branch:
            self.world.sent_back.add(branch.tip)
        return True

    def await_review(self, case: Case) -> Generator[None, None, str | None]:
        """Wait for work that can be merged, and return its branch; or None if the base comes to need none.

        Meanwhile, have the entry tried again whenever the desk asks, or flags a shortcut.
        """
        while not self.is_mended(case):
            entry = self.entry(case)
            if entry and self._can_merge(case, entry):
                tip = self.sight(case.repository).branches[entry.branch or ""].tip
                if not entry.flags or case.is_mended(case.repository.files(tip)):
                    return entry.branch
                self.world.tally["flagged shortcuts sent back"] += self.decide("retry", case)
            elif entry and entry.reason:
                self.world.tally[f"questions answered: {entry.reason}"] += self.decide("retry", case)
            elif case.turned_down:  # along with another repair on its branch
                break
            yield
        return None

    def merge(self, case: Case) -> Days:
        """Have the desk merge the case's work, day after day if it refuses."""
        repository = case.repository
        while (yield from self.await_review(case)):
            before = self.sight(repository).base
            is_said_merged = self.decide("merge", case)
            after = self.sight(repository).base
            if is_said_merged != (after != before):
                self.lies.append(f"`decide merge` of {case.name} says {is_said_merged}, and git says otherwise")
            if is_said_merged and case.kind != "chore" and not self.is_mended(case):
                self.lies.append(f"{case.name} is said to be merged, and is not mended on the base")
            self.lies += [f"a merge broke {part}" for part in verdicts.made_worse(repository, before, after)]
            self.world.tally["merges by the desk" if is_said_merged else "merges refused"] += 1
            if not self.is_mended(case):
                yield

    def await_closing(self, case: Case) -> Days:
        while self.entry(case):
            yield

    def _can_merge(self, case: Case, entry: Entry) -> bool:
        sight = self.sight(case.repository)
        branch = sight.branches.get(entry.branch or "")
        is_requested = any((each.url, each.state) == (entry.url, "open") for each in sight.requests)
        is_offered = entry.state == "review" and (is_requested or not case.repository.hosted)
        return is_offered and branch is not None and branch.merged is not None
