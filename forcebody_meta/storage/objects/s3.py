"""S3, and servers that speak it, through botocore."""

import functools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from botocore import UNSIGNED, exceptions
from botocore.config import Config
from botocore.parsers import ResponseParserError
from botocore.session import Session

from forcebody_meta.core.findings import Outage
from forcebody_meta.core.resources import timeout

from .place import HOW_TO_LOG_IN, Listed, Place, is_set, no_credentials, refusal, settings

_CONNECTIONS = 32
_BROKEN = (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.IncompleteReadError, ResponseParserError)


def listing(prefix: Place, after: str | None) -> Iterator[Listed]:
    request = {"Bucket": prefix.bucket, "Prefix": prefix.key and f"{prefix.key}/", "StartAfter": after or ""}
    with _client(prefix) as client:
        for page in client.get_paginator("list_objects_v2").paginate(**request):
            yield from (Listed(one["Key"], one["Size"], one.get("ETag", "")) for one in page.get("Contents", ()))


def folder_markers(prefix: Place, objects: list[Listed]) -> set[str]:
    return {one.key for one in objects if one.key.endswith("/") and not one.size}


def read_range(place: Place, etag: str, start: int, stop: int) -> bytes:
    request = {"Bucket": place.bucket, "Key": place.key, "Range": f"bytes={start}-{stop - 1}"}
    with _client(place) as client:
        return client.get_object(**request, **({"IfMatch": etag} if etag else {}))["Body"].read()


@contextmanager
def _client(place: Place) -> Iterator[Any]:
    try:
        yield _connected(settings("AWS_"), os.getpid())
    except exceptions.ClientError as error:
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
        raise refusal(place, status, error.response.get("Error", {}).get("Code") or "") from None
    except exceptions.NoCredentialsError:
        raise no_credentials(place) from None
    except exceptions.SSLError:
        raise Outage(f"{place}: the secure connection failed. AWS_CA_BUNDLE names a private authority.") from None
    except _BROKEN:
        raise refusal(place, 0, "") from None
    except (exceptions.BotoCoreError, ValueError) as error:
        raise Outage(f"The AWS settings cannot be used ({type(error).__name__}). {HOW_TO_LOG_IN['s3']}") from None


@functools.lru_cache(maxsize=2)
def _connected(environment: tuple, process: int) -> Any:
    """By process, since a forked one would share its parent's connections."""
    config = Config(
        signature_version=UNSIGNED if is_set("AWS_SKIP_SIGNATURE") else None,
        retries={"total_max_attempts": 1},  # ours also cover a reply that breaks off
        connect_timeout=timeout(),
        read_timeout=timeout(),
        max_pool_connections=_CONNECTIONS,
    )
    return Session().create_client("s3", os.environ.get("AWS_REGION"), config=config)
