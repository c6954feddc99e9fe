"""The https addresses that the Hub gives a dataset, its revisions and its files."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from huggingface_hub import constants

_HOSTS = r"https://(?:www\.)?huggingface\.co|https://hf\.co"
_PLACE = (
    r"/datasets/(?P<repo>[\w.-]+/[\w.-]+?)(?:\.git)?"
    r"(?:/(?:tree|blob|resolve|raw)/(?P<revision>[^/?#]+)(?:/(?P<path>[^?#]*))?|/viewer[^?#]*|/)?(?:[?#].*)?"
)


class HubPage(NamedTuple):
    repo: str
    revision: str | None
    path: str

    @property
    def generated_croissant(self) -> str:
        """The address of the Croissant file that the Hub derives from a dataset's tables."""
        return f"{constants.ENDPOINT}/api/datasets/{self.repo}/croissant"


def hub_page(url: str) -> HubPage | None:
    match = re.fullmatch(f"(?:{re.escape(constants.ENDPOINT)}|{_HOSTS}){_PLACE}", url)
    if match is None:
        return None
    return HubPage(match["repo"], match["revision"] and unquote(match["revision"]), unquote(match["path"] or ""))
