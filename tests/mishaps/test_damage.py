"""A stored file that is cut, changed, emptied or gone is noticed, and made again."""

import random
from pathlib import Path

import pytest

from syncdance.errors import SyncdanceError
from syncdance.storage import seals
from syncdance.storage.artifacts import Artifact
from syncdance.storage.catalog import Catalog
from syncdance.storage.champions import Champions, find_model
from syncdance.storage.downloads import Downloads
from syncdance.storage.memos import file_digest
from syncdance.storage.models import StoredCheckpoint
from syncdance.storage.requests import last_request, remember_request
from syncdance.storage.workspace import Workspace
from tests.mishaps import runs


def flipped(content, at=None):
    at = len(content) // 2 if at is None else at
    return content[:at] + bytes([content[at] ^ 4]) + content[at + 1 :]


DAMAGE = {"cut": lambda old: old[: len(old) * 2 // 3], "flipped": flipped, "empty": lambda _: b""}


def stored(workspace, *patterns):
    return [file for pattern in patterns for file in sorted(Path(workspace.url).glob(pattern))]


def artifact_of(dataset, kind):
    return dataset.artifact(dataset.rows("sources")[0], kind)


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_every_damaged_file_is_made_again_and_nothing_else(built, workspace, takes, damage):
    whole = runs.contents(workspace)
    for file in stored(workspace, "artifacts/*/*", "datasets/*/*/*.parquet"):
        file.write_bytes(damage(file.read_bytes()))
        ran = []
        assert runs.build(workspace, takes, lambda step: (ran.append(step), step.run())) == built  # noqa: B023
        assert runs.contents(workspace) == whole, file
        assert len(ran) == ("artifacts" in file.parts)


def test_every_artifact_states_its_format_and_no_changed_bit_passes(built, workspace):
    files, chance = stored(workspace, "artifacts/*/*"), random.Random(0)
    assert {file.suffix for file in files} == {".parquet", ".flac", ".jpg", ".rejected"}
    for file in files:
        content = file.read_bytes()
        seal = content.index(b"syncdance format 1 ")
        in_seal = range(seal, seal + len(seals.BLANK))
        for at in [*range(len(content))[-9:], *in_seal, *chance.choices(range(len(content)), k=50)]:
            assert not seals.is_intact(flipped(content, at), file.name), (file, at)


def test_a_rebuild_reads_no_artifact_that_has_not_changed(built, workspace, takes, monkeypatch):
    checked, check = [], seals.is_intact
    monkeypatch.setattr(seals, "is_intact", lambda *file: checked.append(file[1]) or check(*file))
    runs.build(workspace, takes)
    assert [Path(place).suffix for place in checked if "artifacts" in place] == [".rejected"]


@pytest.mark.parametrize("is_remote", [False, True])
def test_damage_that_leaves_no_trace_is_found_by_the_reader(
    workspace, takes, tmp_path, monkeypatch, is_remote
):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("syncdance.storage.memos._stamp", lambda file: file.name)
    workspace = Workspace(f"memory://{tmp_path.name}") if is_remote else workspace
    motion = artifact_of(runs.build(workspace, takes), "motion")
    whole = motion.read_bytes()
    workspace.write(motion.place, flipped(whole))
    with pytest.raises(SyncdanceError, match=rf"{motion.place} is damaged or missing; run the bu"):
        motion.read()
    runs.build(workspace, takes)
    assert motion.read_bytes() == whole


def test_an_artifact_of_a_newer_format_is_refused_and_not_replaced(workspace, undisturbed):
    (flac,) = stored(undisturbed, "artifacts/audio/*.flac")
    newer = flac.read_bytes().replace(b"format 1", b"format 2")
    blank = seals._SEAL.sub(b"syncdance format 2 crc32 00000000", newer)
    artifact = Artifact(workspace, "audio", "key")
    workspace.write(artifact.place, blank.replace(b"0" * 8, b"%08x" % seals.zlib.crc32(blank), 1))
    with pytest.raises(SyncdanceError, match="format 2; upgrade syncdance"):
        artifact.exists()


def test_a_manifest_that_is_changed_but_still_json_is_named_with_the_remedy(
    built, workspace, takes
):
    place = built.entry.place("manifest.json")
    workspace.write(place, workspace.read(place).replace(b'"n_duets": 1', b'"n_duets": 3'))
    with pytest.raises(SyncdanceError, match=r"moves@1 is damaged; delete .*moves/1 and build"):
        runs.build(workspace, takes)


@pytest.mark.parametrize("damage", [*DAMAGE.values(), lambda old: old.replace(b": 1,", b": 2,")])
def test_a_damaged_champion_is_named_with_the_remedy(workspace, damage):
    first, _ = (Catalog(workspace, "model").publish("duet", {}, {}) for _ in range(2))
    Champions(workspace, "duet").promote(first, "it is the first")
    workspace.write("champions/duet.json", damage(workspace.read("champions/duet.json")))
    with pytest.raises(SyncdanceError, match=r"duet.json is damaged .*`syncdance promote`"):
        find_model(workspace, "duet")


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_checkpoint_counts_as_missing(workspace, damage):
    checkpoint = StoredCheckpoint(workspace, "key")
    checkpoint.write(state := b"weights\n" * 20)
    assert checkpoint.read() == state
    workspace.write(checkpoint.place, damage(workspace.read(checkpoint.place)))
    assert checkpoint.read() is None


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damaged_downloads_and_notes_count_as_missing(workspace, tmp_path, damage):
    (video := tmp_path / "video").write_text("frames")
    downloads, content = Downloads(workspace), file_digest(workspace, video)
    for pattern in ("downloads/videos/*", "downloads/addresses/*"):
        downloads.add("address", video, {})
        assert downloads.find("address")
        (file,) = stored(workspace, pattern)
        file.write_bytes(damage(file.read_bytes()))
        assert not downloads.find("address")
    remember_request(workspace, "moves", {"sources": [], "finding": {}, "settings": {}})
    request, memo = stored(workspace, "requests/*", "digests/" + "?" * 24)
    request.write_bytes(damage(request.read_bytes()))
    memo.write_bytes(memo.read_bytes()[:9])
    assert (last_request(workspace, "moves"), file_digest(workspace, video)) == (None, content)
