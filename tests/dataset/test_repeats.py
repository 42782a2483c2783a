import pytest

from syncdance.storage.artifacts import Artifact
from syncdance.tasks.dataset.repeats import Candidate, find_repeats
from syncdance.tasks.music.fingerprint import fingerprint
from tests.fixtures import tune

SONGS = {"a": 0, "b": 1, "c": 0, "d": 2, "e": 1, "f": 0}


@pytest.mark.parametrize("library_peaks", [100, 300, 10_000])
@pytest.mark.parametrize(("compared", "pairs"), [("", "ac af be cf"), ("cdf", "ac af be")])
def test_songs_are_matched_across_libraries(workspace, monkeypatch, library_peaks, compared, pairs):
    monkeypatch.setattr("syncdance.tasks.dataset.repeats._LIBRARY_PEAKS", library_peaks)
    candidates = []
    for name, seed in SONGS.items():
        sound = Artifact(workspace, "fingerprint", name)
        sound.write(vars(fingerprint(tune(seed, 10))))
        # So long that no match makes it a copy, which would need its motion.
        candidates.append(Candidate(name, [sound], sound.sibling("motion"), seconds=600))
    repeats = find_repeats(candidates, set(compared))
    assert sorted("".join(sorted(one.first + one.second)) for one in repeats) == pairs.split()
