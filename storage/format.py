"""The version of everything that a workspace stores."""

from syncdance.errors import require

FORMAT = 1


def check_format(found: int, what: str) -> None:
    require(found <= FORMAT, f"{what} uses format {found}; upgrade syncdance to open it")
