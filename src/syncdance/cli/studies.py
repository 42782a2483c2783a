"""`study` and `tally`."""

from syncdance import api
from syncdance.api import Result
from syncdance.cli.options import Json
from syncdance.cli.terminal import as_time, print_table, report, say
from syncdance.printing import figure, with_interval


def study(
    models: list[str], /, *, out: str, clips: int = 3, seed: int = 0, json: Json = False
) -> None:
    """Write a blinded viewer study of models as one page.

    Parameters
    ----------
    models
        Each is NAME or NAME@VERSION.
    out
        The .html file to write.
    clips
        How many 10 s clips each condition shows.
    seed
        Picks the clips and their dances.
    """
    report(api.study(models, out=out, clips=clips, seed=seed), _print_study, json)


def tally(answers: list[str], /, *, study: str | None = None, json: Json = False) -> None:
    """Summarise the answers to a viewer study.

    Parameters
    ----------
    answers
        The files that viewers saved, or folders of them.
    study
        The study's id; by default the one that most viewers answered.
    """
    report(api.tally(answers, study=study), _print_tally, json)


def _print_study(result: Result) -> None:
    for note in result["notes"]:
        say(f"Note: {note}")
    say(
        f"Wrote {result['out']}: study {result['study']}, {result['steps']} steps, "
        f"{as_time(result['seconds'])} of dancing"
    )


def _print_tally(result: Result) -> None:
    def cell(score: Result | None) -> str:
        return with_interval(score["value"], score["low"], score["high"]) if score else figure(None)

    for one in result["skipped"]:
        say(f"skipped: {one['file']}: {one['reason']}")
    say(
        f"Study {result['study']}: {result['viewers']} viewers; "
        f"a result takes {result['min_viewers']}."
    )
    conditions = result["conditions"]
    rows = [
        [heading, *(cell(one["scores"][item]) for one in conditions)]
        for item, heading in result["items"].items()
    ]
    print_table(["From 1 to 5 (95 % interval)", *(one["name"] for one in conditions)], rows)
    for one in result["preferences"]:
        say(f"{one['with']} is preferred to {one['without']}: {cell(one['share'])}")
