"""Who can see a repository, before and after a publish."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from huggingface_hub import HfApi

from forcebody_meta.core.findings import CannotRun
from forcebody_meta.core.resources import timeout
from forcebody_meta.storage.hub_requests import HubFault, NotOnHub, ask, in_time

Wish = Literal["private", "public"] | None  # None leaves a repository as it is, and makes a new one private


@dataclass(frozen=True, kw_only=True)
class Visibility:
    exists: bool = False
    is_private: bool = True  # before the publish
    is_gated: bool = False
    wish: Wish = None

    @property
    def will_open(self) -> bool:
        return self.is_private and self.wish == "public"

    def describe(self, repo: str) -> str:
        if self.is_private and not self.will_open:
            return f"private: only {repo.partition('/')[0]}, and those it gives access, can see the data (see --public)"
        audience = "anyone who passes its gate" if self.is_gated else "anyone on the internet"
        if not self.is_private:
            return f"public: {audience} can see each file as soon as it is uploaded"
        history = ", with every earlier version and commit" if self.exists else ""
        return f"made public once every file is verified: {audience} can then see the data{history}"


def wish_of(*, private: bool, public: bool) -> Wish:
    if private and public:
        raise CannotRun("Give --private or --public, not both.")
    return "private" if private else "public" if public else None


def visibility_of(repo: str, wish: Wish) -> Visibility:
    try:
        info = ask(repo, partial(HfApi().dataset_info, repo, timeout=timeout()))
    except NotOnHub:
        return Visibility(wish=wish)
    if wish == "private" and not info.private:
        raise CannotRun(
            f"{repo} is public, so --private cannot hold. Nothing was uploaded. "
            "Make it private in its settings on the Hub, or name another repository in `dataset.hub`."
        )
    return Visibility(exists=True, is_private=bool(info.private), is_gated=bool(info.gated), wish=wish)


def ready_repository(repo: str, planned: Visibility) -> None:
    """Makes it if need be, and sees that it is as private as the plan said. Someone may have made it meanwhile."""
    if not planned.exists:
        create = partial(HfApi().create_repo, repo, repo_type="dataset", private=True, exist_ok=True)
        ask(repo, partial(in_time, create))
    if planned.is_private and not visibility_of(repo, None).is_private:
        raise HubFault(f"{repo} has become public since the plan was made. Nothing was uploaded.")


def make_public(repo: str) -> None:
    ask(repo, partial(in_time, partial(HfApi().update_repo_settings, repo, repo_type="dataset", private=False)))
