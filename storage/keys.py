"""Digests, from which artifacts take their names."""

import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any

_KEY_LENGTH = 24


def digest(*parts: object) -> str:
    """A key for JSON values and dataclasses. An object with a `key` counts as that key alone."""
    text = json.dumps(parts, sort_keys=True, default=_identity)
    return bytes_digest(text.encode())


def bytes_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_KEY_LENGTH]


def content_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_KEY_LENGTH]


def _identity(part: Any) -> object:
    if hasattr(part, "key"):
        return part.key
    return {field.name: getattr(part, field.name) for field in dataclasses.fields(part)}
