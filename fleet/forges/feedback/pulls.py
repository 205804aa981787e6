"""The comments and permissions that GitHub and Gitea serve alike."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from fleet.forges.adapter import quote_segment
from fleet.forges.api import ApiRefusal, ForgeApi
from fleet.forges.feedback.interface import Comment

WRITERS = ("write", "admin", "owner")  # GitHub gives `maintain` as write, and `triage` as read.
_REQUESTS_CHANGES = ("CHANGES_REQUESTED", "REQUEST_CHANGES")


class User(Struct):
    login: str


class Written(Struct, kw_only=True):
    """A comment or a review. `user` is None once the account is deleted."""

    id: int
    user: User | None = None
    body: str | None = None

    def as_comment(self, kind: str) -> Comment:
        login = self.user.login if self.user else ""
        return Comment(f"{kind}-{self.id}", login, login, self.body or "")


class PullReview(Written, kw_only=True):
    state: str
    dismissed: bool = False  # Gitea's; on GitHub it is a state
    comments_count: int = 0  # Gitea's

    @property
    def stands(self) -> bool:
        return self.state not in ("PENDING", "DISMISSED") and not self.dismissed


class _Permission(Struct):
    permission: str


class PullsFeedback:
    def __init__(self, api: ForgeApi, repo_path: str) -> None:
        self._api = api
        self._repo_path = repo_path

    def may_write(self, account: str) -> bool | None:
        if not account:
            return False
        path = f"{self._repo_path}/collaborators/{quote_segment(account)}/permission"
        try:
            response = self._api.call("GET", path, refusals=(403, 404))
        except ApiRefusal as refusal:
            if refusal.status == 404:
                return False
            # Gitea tells only a repository's admins about others.
            repository_owner = self._repo_path.split("/")[2]
            return True if account.lower() == repository_owner.lower() else None
        return self._api.decode(response, _Permission).permission in WRITERS

    def post(self, number: int, text: str) -> None:
        self._api.call("POST", f"{self._repo_path}/issues/{number}/comments", {"body": text})


def review_comments(reviews: Iterable[PullReview]) -> Iterator[Comment]:
    """Yield what the reviews themselves say. A request for changes ends with its author's later approval."""
    standing = [review for review in reviews if review.stands]
    for review in standing:
        later = [other for other in standing if other.user == review.user and other.id > review.id]
        if review.state not in _REQUESTS_CHANGES:
            if review.body:
                yield review.as_comment("review")
        elif not any(other.state == "APPROVED" for other in later):
            yield review.as_comment("review")._replace(requests_changes=True)
