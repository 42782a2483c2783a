"""A workspace on S3, where conditional writes stand in for a disk's locks."""

import functools
import itertools
import random
import time
from collections.abc import Callable
from typing import Any

from fsspec.asyn import sync

from syncdance.errors import SyncdanceError, require

# S3 gives the second when two conditional writes are in flight at once.
_OVERTAKEN = ("PreconditionFailed", "ConditionalRequestConflict")


def check_access(filesystem: Any, url: str) -> None:
    from botocore.exceptions import BotoCoreError

    bucket, key, _ = filesystem.split_path(url)
    try:
        filesystem.call_s3("list_objects_v2", Bucket=bucket, Prefix=f"{key}/", MaxKeys=1)
    except (OSError, BotoCoreError) as error:
        raise SyncdanceError(
            f"cannot open the workspace {url} ({' '.join(str(error).split())}); check the bucket, "
            "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL"
        ) from error


@functools.cache
def check_conditions(filesystem: Any, probe: str) -> None:
    """Some servers ignore a write's condition, and would let two runs take one version."""
    filesystem.pipe_file(probe, b"")
    require(
        not create(filesystem, probe, b"") and not _put(filesystem, probe, b"", IfMatch='"stale"'),
        "this S3 server ignores If-Match or If-None-Match, so overlapping runs could overwrite "
        "each other; upgrade it, or keep the workspace in a folder",
    )


def create(filesystem: Any, url: str, content: bytes) -> bool:
    """Write `url` unless it exists."""
    return _put(filesystem, url, content, IfNoneMatch="*")


def update(filesystem: Any, url: str, change: Callable[[bytes | None], bytes]) -> None:
    for attempt in itertools.count():
        content, tag = sync(filesystem.loop, _get, filesystem, url)
        condition = {"IfMatch": tag} if tag else {"IfNoneMatch": "*"}
        if _put(filesystem, url, change(content), **condition):
            return
        time.sleep(random.uniform(0, 0.02 * 2 ** min(attempt, 6)))


async def _get(filesystem: Any, url: str) -> tuple[bytes | None, str | None]:
    """Content and ETag from one request, so that they belong together."""
    bucket, key, _ = filesystem.split_path(url)
    try:
        found = await filesystem._call_s3("get_object", Bucket=bucket, Key=key)
    except FileNotFoundError:
        return None, None
    async with found["Body"] as body:
        return await body.read(), found["ETag"]


def _put(filesystem: Any, url: str, content: bytes, **condition: str) -> bool:
    try:
        filesystem.pipe_file(url, content, **condition)
    except OSError as error:
        # s3fs names this error only in Amazon's dialect, so ask its cause.
        if getattr(error.__cause__, "response", {}).get("Error", {}).get("Code") in _OVERTAKEN:
            return False
        raise
    return True
