"""The files that tell a CI service what to run: its workflows, with their local actions and includes."""

import posixpath
import re
from functools import partial

from drain.reviews.automation.places import Places, from_root_and_folder, lines_under, text_of
from lenses.view import CommitView

_FOLDERS = """
    .github/workflows .github/actions .gitea/workflows .gitea/actions .forgejo/workflows .forgejo/actions
    .gitlab/ci .gitlab-ci .circleci .woodpecker .crow .buildkite .azure-pipelines .pipelines .jenkins
    .semaphore .teamcity .tekton .builds .harness .zuul.d zuul.d bamboo-specs
""".split()
_USUAL_NAMES = re.compile(
    r"""
      \.?(woodpecker|crow|drone|travis|cirrus|appveyor|buildkite|zuul|bitbucket-pipelines|cloudbuild|buildspec
          |codemagic|codefresh|bitrise|vela|onedev-buildspec)([.-][\w-]+)?\.(ya?ml|json|jsonnet|star)
    | \.build\.yml
    | (.*/)?([^/]*\.gitlab-ci|\.?azure-pipelines[^/]*)\.ya?ml
    | (.*/)?(jenkinsfile([.-](?!(md|txt|py|js|ts|go|rs)$)[\w-]+)?|[^/]+\.jenkinsfile)
    """,
    re.VERBOSE | re.DOTALL,
)
_INCLUDING_KEYS = ("include", "import", "template", "pipeline_file", "configuration_path", "config-path")
_INCLUDING_CALL = re.compile(r"\b(?:load|include|pipeline upload)\b.*")
_INCLUDED_FILE = re.compile(r"[\w./*-]+\.(?:ya?ml|groovy|star)\b")
_LOCAL_USE = re.compile(r"""\buses["']?\s*:\s*["']?(\./[^\s"'#,}]*)""")
_ACTION_FILES = ("action.yml", "action.yaml")
_ACTION_PROGRAM_KEYS = ("main", "pre", "post", "image", "entrypoint")


def find_places(view: CommitView) -> Places:
    """Return the places that CI reads its instructions from, going by this commit."""
    places = Places(view, _USUAL_NAMES)
    for folder in _FOLDERS:
        places.add(folder)
    places.follow(partial(_add_references, places))
    return places


def _add_references(places: Places, path: str) -> None:
    """Add the local actions that a file uses, and the files that it includes."""
    folder, name = posixpath.split(path)
    if not name.lower().endswith((".yml", ".yaml", ".groovy", ".star")) and "jenkinsfile" not in name.lower():
        return
    text = text_of(places.view, path)
    for action in _LOCAL_USE.findall(text):
        places.add(action)
        for file in _ACTION_FILES:  # An action at the root has no folder of its own.
            places.add(posixpath.join(action, file))
    if name in _ACTION_FILES:
        for program in lines_under(text, _ACTION_PROGRAM_KEYS):
            places.add(posixpath.join(folder, program.partition(" #")[0].strip("'\" ")))
    if folder.endswith("/workflows"):  # There `include` belongs to a matrix.
        return
    for line in [*lines_under(text, _INCLUDING_KEYS), *_INCLUDING_CALL.findall(text)]:
        for included in _INCLUDED_FILE.findall(line):
            for candidate in from_root_and_folder(included, [folder]):
                places.add(candidate)
