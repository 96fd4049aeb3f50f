"""Showing a run's personas and their typical reviews in a terminal."""

import json
import textwrap

from rich.padding import Padding

from pipelines.cli.display.terminal import emit_json, out, plain, say
from pipelines.publishing.wording import percent, run_labels
from pipelines.workflows.personas import QuotedPersonas


def show_personas(quoted: QuotedPersonas, *, as_json: bool) -> None:
    if as_json:
        emit_json(_as_json(quoted))
        return
    run = quoted.run
    say(f"{run.audience} as of {run.as_of} ({', '.join(run_labels(run))})", "bold")
    for persona in run.personas:
        say()
        say(f"{percent(persona.weight):>4} {persona.name}", "bold")
        _say_indented(persona.description)
        for review in persona.typical_reviews:
            if review.version in quoted.texts:
                text = textwrap.shorten(quoted.texts[review.version], 220, placeholder=" …")
                _say_indented(f"{review.rating}★ {text}", "dim")


def _say_indented(text: str, style: str = "") -> None:
    out.print(Padding(plain(text, style), (0, 0, 0, 5), expand=False))


def _as_json(quoted: QuotedPersonas) -> str:
    fields = {"audience", "as_of", "run_id", "simulated", "personas"}
    document = quoted.run.model_dump(mode="json", include=fields)
    for persona in document["personas"]:
        for review in persona["typical_reviews"]:
            review["text"] = quoted.texts.get(review["version"])
    return json.dumps(document, ensure_ascii=False)
