"""Finds the dead paths in a commit's config files: keeps those that are absent, then asks history about them alone."""

from collections.abc import Iterator
from itertools import groupby

from fleet.files import printable
from lenses.dead_path.classes import DEAD, DOUBTFUL
from lenses.dead_path.configs import symlinks
from lenses.dead_path.configs.config_path import ConfigPath
from lenses.dead_path.configs.evidence import ConfigPathEvidence, ConfigPathVerdict
from lenses.dead_path.configs.formats import ConfigFormat, format_of
from lenses.dead_path.configs.mention import Mentions, Proof
from lenses.dead_path.configs.repair import build_config_repair
from lenses.dead_path.exempt import is_exempt
from lenses.dead_path.paths import is_within
from lenses.dead_path.skipping import check_absent_count, skip_file
from lenses.model import Finding, Skip
from lenses.readers.blobs import Unreadable
from lenses.readers.limits import PastLimit, bounded
from lenses.view import CommitView, UnreadableFile

MAX_DOUBTS = 3

_Verdicts = dict[ConfigPath, ConfigPathVerdict]


def find(view: CommitView) -> Iterator[Finding | Skip]:
    paths_by_file: dict[str, list[ConfigPath]] = {}
    absent: list[ConfigPath] = []
    for file, config_format, mentions in _parse_configs(view):
        if isinstance(mentions, Unreadable):
            yield from skip_file(file, mentions.reason)
            continue
        paths_by_file[file] = [ConfigPath(file, config_format, mention).located(view) for mention in mentions.found]
        try:
            with bounded():
                absent_here = [path for path in paths_by_file[file] if path.is_absent(view)]
            check_absent_count(len(absent_here))
            absent += absent_here
        except (UnreadableFile, PastLimit) as error:
            yield from skip_file(file, str(error))
    if absent:
        yield from _report_absent(view, absent, paths_by_file)


def _parse_configs(view: CommitView) -> Iterator[tuple[str, ConfigFormat, Mentions | Unreadable]]:
    """Yield each config file and each dangling symlink, with its format and its mentions."""
    yield from symlinks.find_dangling(view)
    files_by_format: dict[ConfigFormat, list[str]] = {}
    for path, file in view.files.items():
        config_format = format_of(path)
        if not config_format or not file.regular:
            continue
        if not (config_format.relative_to_file and is_exempt(path)):
            files_by_format.setdefault(config_format, []).append(path)
    for config_format, files in files_by_format.items():
        for path, mentions in view.parsed(files, config_format.parse, Mentions).items():
            yield path, config_format, mentions


def _report_absent(
    view: CommitView, absent: list[ConfigPath], paths_by_file: dict[str, list[ConfigPath]]
) -> Iterator[Finding | Skip]:
    """Yield a finding for each absent path that is dead or doubtful, once however often its file writes it."""
    evidence = ConfigPathEvidence(view, absent)
    by_file_and_text: dict[tuple[str, str], _Verdicts] = {}
    for file, absent_here in groupby(absent, lambda path: path.file):
        try:
            with bounded():
                verdicts = {
                    path: _soften_if_covered(path, evidence.verdict(path), paths_by_file[file]) for path in absent_here
                }
        except PastLimit as error:
            yield from skip_file(file, str(error))
            continue
        for path, verdict in verdicts.items():
            if verdict.dead or verdict.doubtful:
                by_file_and_text.setdefault((file, path.mention.written), {})[path] = verdict
    findings = [_build_finding(verdicts) for verdicts in by_file_and_text.values()]
    yield from (finding for finding in findings if finding.cls == DEAD)
    doubts = [finding for finding in findings if finding.cls == DOUBTFUL]
    yield from doubts[:MAX_DOUBTS]
    unlisted = doubts[MAX_DOUBTS:]
    if unlisted:
        yield Skip(DOUBTFUL, f"{len(unlisted)} more doubtful paths in config files are not listed", unlisted[0].file)


def _soften_if_covered(
    config_path: ConfigPath, verdict: ConfigPathVerdict, in_same_file: list[ConfigPath]
) -> ConfigPathVerdict:
    """Return the verdict without its repair if the file already lists the intended path.

    Such a list keeps the absent path just in case, or needs it removed and not repaired.
    """
    mention = config_path.mention
    intended = verdict.intended
    if not intended or mention.required or config_path.format.prose:
        return verdict
    needs_no_proof = mention.proof is Proof.NONE
    listed = [
        other.target for other in in_same_file if not other.mention.required and other.target != config_path.start
    ]
    if intended in listed and not mention.doubt_if_unproven:
        return verdict._replace(dead=verdict.was_tracked or needs_no_proof, intended=None)
    if not verdict.was_tracked and mention.kind != "file" and any(is_within(intended, folder) for folder in listed):
        return verdict._replace(dead=needs_no_proof, intended=None)
    return verdict


def _build_finding(verdicts: _Verdicts) -> Finding:
    """Return the one finding for the places where a file writes the same path. It is dead if any of them is."""
    dead = [path for path, verdict in verdicts.items() if verdict.dead]
    first = dead[0] if dead else next(iter(verdicts))
    intended_paths = {verdicts[path].intended for path in dead}
    intended = intended_paths.pop() if len(intended_paths) == 1 else None
    absence = "no longer exists" if verdicts[first].was_tracked else "does not exist"
    message = f"{first.target} {absence}"
    if not dead:
        message += ", but a build may make it"
    elif intended:
        message += f"; the path means {intended}"
    return Finding(
        cls=DEAD if dead else DOUBTFUL,
        file=first.file,
        line=first.mention.line,
        subject=first.mention.written,
        message=printable(message),
        repair=build_config_repair(dead, intended) if intended else None,
    )
