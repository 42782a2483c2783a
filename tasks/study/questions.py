"""What viewers are asked."""

from dataclasses import dataclass

ANSWERS_FORMAT = 1
SCALE = ("Strongly disagree", "Disagree", "Neither", "Agree", "Strongly agree")  # 1 to 5
CHOICE = "more_consistent"


@dataclass(frozen=True)
class Item:
    name: str
    view: str  # individual: the generated partner alone; group: with the lead
    heading: str
    statement: str


# The columns of the paper's table 2. It names the items; the statements are ours.
_LIKE_DANCING = "The movements look like dancing."
ITEMS = (
    Item("music_individual", "individual", "Harmony with music, individual",
         "The dance goes well with the music."),
    Item("music_group", "group", "Harmony with music, group",
         "The dancing goes well with the music."),
    Item("harmony", "group", "Harmony between dances", "The two dances go well together."),
    Item("similarity", "group", "Similarity between dances", "The two dances are alike."),
    Item("naturalness", "group", "Naturalness", "The movements are natural and smooth."),
    Item("dance_like_individual", "individual", "Dance-like movements, individual", _LIKE_DANCING),
    Item("dance_like_group", "group", "Dance-like movements, group", _LIKE_DANCING),
)  # fmt: skip


def items_of(view: str) -> list[Item]:
    return [item for item in ITEMS if item.view == view]
