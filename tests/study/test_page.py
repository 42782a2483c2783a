import json

from syncdance.tasks.study.questions import ITEMS, SCALE
from syncdance.tasks.study.tally import tally
from tests.study.material import shown


def _open(page, path):
    """The faults and requests that follow."""
    faults, requests = [], []
    page.set_default_timeout(20_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    return faults, requests


def _watch(page, reel=0):
    """Play it, and skip to its last moment."""
    page.locator("figure button").nth(reel).click()
    page.evaluate("""async () => {
        await audio.play();
        audio.currentTime = audio.duration - 0.01;
        await new Promise(done => audio.addEventListener("ended", done));
    }""")


def test_a_phone_fills_the_study_in_and_its_file_is_tallied(made, page, tmp_path):
    key, rows = made.key, [one.name for one in made.key.conditions]
    known = {
        (name, item.name): (row + 2 * column) % 5 + 1
        for row, name in enumerate(rows)
        for column, item in enumerate(ITEMS)
    }
    page.set_viewport_size({"width": 360, "height": 700})
    faults, requests = _open(page, made.path)
    page.click("#begin")
    order, sides = page.evaluate("[state.order, state.sides]")
    for number, step in enumerate(order):
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.locator("input").first.is_disabled()
        _watch(page)
        assert page.is_disabled("#next")
        if rating := key.ratings.get(step):
            for item in (item for item in ITEMS if item.view == rating.view):
                label = SCALE[known[rating.condition, item.name] - 1]
                group = page.get_by_role("group", name=item.statement)
                group.get_by_label(label, exact=True).dispatch_event("click")
        else:
            assert page.locator("input").first.is_disabled()
            _watch(page, 1)
            models = [key.preferences[step].options[option] for option in sides[step]]
            page.get_by_label(f"Pair {'AB'[models.index('mover@1')]}").check()
        if number == 5:
            page.reload()
            assert (page.text_content("#count"), page.locator(":checked").count()) == ("6 of 9", 5)
        page.click("#next")
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(file := tmp_path / download.value.suggested_filename)
    saved = json.loads(file.read_text())
    assert list(saved) == ["format", "study", "viewer", "saved", "answers"]
    assert list(saved["answers"]) == sorted(order)
    assert not faults
    assert {url for url in requests if not url.startswith(("blob:", "data:"))} == {
        made.path.as_uri()
    }

    (tmp_path / "pasted.txt").write_text(page.input_value("textarea"))
    for viewer in range(4):
        (tmp_path / f"{viewer}.json").write_text(json.dumps(saved | {"viewer": f"{viewer:012}"}))
    result = tally(made.workspace, [tmp_path])
    assert result["viewers"] == 5
    assert ["counted once" in one["reason"] for one in result["skipped"]] == [True]
    assert known == {
        (row["name"], item): score["value"]
        for row in result["conditions"]
        for item, score in row["scores"].items()
    }
    assert result["preferences"][0]["share"]["value"] == 1

    page.on("dialog", lambda dialog: dialog.accept())
    page.click("#again")
    page.click("#begin")
    assert page.evaluate("state.viewer") != saved["viewer"]
    assert not page.locator(":checked").count()


def test_each_viewer_has_their_own_order_even_without_storage(made, page):
    page.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw Error() }})")
    faults, _ = _open(page, made.path)
    assert "cannot keep your progress" in page.inner_text("#warning")
    viewers = page.evaluate("Array.from({ length: 200 }, newViewer)")
    steps, (preference,) = shown(made.path)["steps"], made.key.preferences
    views = {tuple(steps[step]["view"] for step in viewer["order"]) for viewer in viewers}
    assert views == {("individual",) * 4 + ("group",) * 4 + ("preference",)}
    assert len({(step, place) for one in viewers for place, step in enumerate(one["order"])}) == 33
    assert len({tuple(viewer["sides"][preference]) for viewer in viewers}) == 2

    step_of = {(one.condition, one.view): step for step, one in made.key.ratings.items()}
    page.evaluate("step => goTo(state.order.indexOf(step))", step_of["mover@1 SDG", "group"])
    picture = page.evaluate("$('canvas').toDataURL()")
    page.click("figure button")
    page.wait_for_function("() => audio.currentTime > 0.2")
    assert page.evaluate("$('canvas').toDataURL()") != picture
    assert not faults
