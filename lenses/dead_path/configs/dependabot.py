"""The folders in which Dependabot looks for manifests."""

from collections.abc import Iterator

from lenses.dead_path.configs import globs
from lenses.dead_path.configs.mention import Mention, Proof
from lenses.dead_path.configs.source import Source, reader
from lenses.dead_path.configs.trees import at, from_yaml, texts


@reader
def parse(source: Source) -> Iterator[Mention]:
    for update in at(from_yaml(source), "updates"):
        if not texts(update, "target-branch"):
            for folder in texts(update, "directory|directories"):
                yield from globs.glob(folder, globs.MINIMATCH, Proof.KNOWN if "*" in folder else Proof.NONE, "folder")
