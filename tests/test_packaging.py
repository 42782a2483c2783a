import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_subpackage_is_listed_for_the_wheel():
    """setuptools silently leaves out any that is not."""
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    rooms = (ROOT / room for room in ("flows", "models", "storage", "tasks"))
    found = {path.parent.relative_to(ROOT).parts for room in rooms for path in room.rglob("*.py")}
    found |= {(), ("cli",)}
    assert set(listed) == {".".join(("syncdance", *parts)) for parts in found}
