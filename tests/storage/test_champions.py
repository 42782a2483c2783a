import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import syncdance
from syncdance import SyncdanceError
from syncdance.storage.catalog import Catalog
from syncdance.storage.champions import Champions, find_model


def published(workspace, name="duet", purpose=None):
    manifest = {"purpose": purpose, "diverged_at": None}
    return Catalog(workspace, "model").publish(name, {}, manifest)


def test_the_champion_is_used_until_it_is_rolled_back(workspace):
    first, second, challenger = (
        published(workspace, purpose=one) for one in (None, None, "challenger")
    )
    assert find_model(workspace, None) == find_model(workspace, "duet") == second
    assert syncdance.promote("duet@3") == {"champion": str(challenger)}
    published(workspace), published(workspace, "other")
    assert find_model(workspace, None) == find_model(workspace, "duet") == challenger
    assert find_model(workspace, "duet@1") == first

    assert syncdance.rollback() == {"champion": "duet@2"}
    with pytest.raises(SyncdanceError, match="no earlier champion"):
        syncdance.rollback("duet")
    assert find_model(workspace, None) == second


def test_a_rollback_stays_with_its_model_and_adopting_takes_no_ones_place(workspace):
    for name in ("kpop", "ballet", "ballet", "kpop"):
        syncdance.promote(str(published(workspace, name)))
    assert syncdance.rollback() == {"champion": "kpop@1"}
    published(workspace, "other")
    assert Champions(workspace, "other").adopt()
    assert str(find_model(workspace, None)) == "kpop@1"


def test_a_champion_that_was_deleted_is_named_with_the_remedy(workspace):
    first, second = published(workspace), published(workspace)
    syncdance.promote("duet@2")
    shutil.rmtree(workspace.locate(second.folder))
    with pytest.raises(SyncdanceError, match=r"duet@2 is gone; .*syncdance promote"):
        find_model(workspace, None)
    syncdance.promote("duet@1")
    assert find_model(workspace, None) == first


def test_of_overlapping_contests_with_one_champion_only_one_counts(workspace):
    defender, *challengers = (published(workspace) for _ in range(9))
    champions = Champions(workspace, "duet")
    champions.promote(defender, "first")
    with ThreadPoolExecutor(8) as pool:
        won = list(pool.map(lambda one: champions.settle("key", defender, one, ""), challengers))
    assert sum(won) == 1
    assert [one["version"] for one in champions.title().reigns] == [
        1,
        challengers[won.index(True)].version,
    ]
