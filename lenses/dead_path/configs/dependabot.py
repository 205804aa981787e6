"""Finds the folders in which Dependabot's config tells it to look for manifests."""

from collections.abc import Iterator

from lenses.dead_path.configs import globs
from lenses.dead_path.configs.mention import Mention, Proof
from lenses.dead_path.configs.source import ConfigSource, config_parser
from lenses.dead_path.configs.trees import load_yaml, strings_at, values_at


@config_parser
def parse(source: ConfigSource) -> Iterator[Mention]:
    for update in values_at(load_yaml(source), "updates"):
        if strings_at(update, "target-branch"):
            continue  # Its folders may be on another branch than the one that is scanned.
        for folder in strings_at(update, "directory|directories"):
            proof = Proof.TRACKED_OR_TYPO if "*" in folder else Proof.NONE
            yield from globs.glob_mentions(folder, globs.MINIMATCH, proof, kind="folder")
