"""Splitting a piece of work into its changes to the product, to the tests, and to the settings that run them."""

from collections.abc import Collection, Sequence

from drain.workspace.workspace import DeskWorkspace


class WorkParts:
    """The work from `start` to `commit`, as `commands` see it. A file with changes of several kinds is in each list.

    `named` holds more files that count as tests, such as those that a `verify` names.
    """

    product: list[str]
    tests: list[str]  # tests, with their fixtures, helpers and snapshots
    settings: list[str]  # the runners' settings, and the scripts and make targets that the commands go through
    edited_tests: list[str]  # those of `tests` that the base had too

    def __init__(
        self, workspace: DeskWorkspace, start: str, commit: str, commands: Sequence[str], named: Collection[str] = ()
    ) -> None:
        raise NotImplementedError

    def commit_with(self, *, product: bool, tests: bool, settings: bool, whole_files: Collection[str] = ()) -> str:
        """Return a commit that has only the chosen kinds of the work's changes, and all of those to `whole_files`.

        It is `start` itself if that is none of them, and `commit` itself if that is all.
        """
        raise NotImplementedError

    def holds_only_harness(self, path: str) -> bool:
        """Whether a file, or everything in a folder, is harness and no product, on the base and in the work."""
        raise NotImplementedError
