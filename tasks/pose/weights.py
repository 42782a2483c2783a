"""Pretrained weights: from SYNCDANCE_WEIGHTS, else from their maker."""

import os
from dataclasses import dataclass
from pathlib import Path

import pooch

from syncdance.errors import SyncdanceError
from syncdance.storage.workspace import Workspace


@dataclass(frozen=True)
class WeightsFile:
    url: str
    sha256: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


def find_weights(file: WeightsFile) -> Path:
    """The file, verified. Its checksum is what lets artifact keys name a network by its name."""
    if given := _given(file.name):
        if pooch.file_hash(str(given)) != file.sha256:
            raise SyncdanceError(f"{given} has the wrong checksum; replace it with {file.url}")
        return given
    try:
        return Path(pooch.retrieve(file.url, f"sha256:{file.sha256}", file.name, weights_cache()))
    except ValueError as error:
        raise _unavailable(file.url, "its checksum is wrong") from error
    except OSError as error:
        raise _unavailable(file.url, type(error).__name__) from error


def weights_cache() -> Path:
    return Workspace.current().machine_folder("weights")


def find_hub_weights(repository: str, name: str) -> Path:
    if given := _given(name):
        return given
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, name))
    except OSError as error:
        raise _unavailable(
            f"{name} from huggingface.co/{repository}", type(error).__name__
        ) from error


def _given(name: str) -> Path | None:
    folder = os.environ.get("SYNCDANCE_WEIGHTS")
    return path if folder and (path := Path(folder).expanduser() / name).exists() else None


def _unavailable(what: str, cause: str) -> SyncdanceError:
    return SyncdanceError(
        f"could not download {what} ({cause}); "
        "put the file in a folder and name that folder in SYNCDANCE_WEIGHTS"
    )
