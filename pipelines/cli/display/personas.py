"""Showing a run's personas and their typical reviews in a terminal."""

import json
import textwrap

from pipelines.cli.display.terminal import emit_json, say, say_indented
from pipelines.method.answerers.personas import Persona
from pipelines.publishing.change_wording import needs, share_trend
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
        for line in _facts(persona):
            say_indented(line, indent=5)
        for review in persona.typical_reviews:
            if review.version in quoted.texts:
                text = textwrap.shorten(quoted.texts[review.version], 220, placeholder=" …")
                say_indented(f"{review.rating}★ {text}", "dim", indent=5)


def _facts(persona: Persona) -> list[str]:
    if persona.wants is None:
        return [persona.description]
    size = f"{persona.profile.reviews:,} reviews, rating {persona.profile.mean_rating:.1f}."
    return [
        f"{size} {share_trend(persona.trend)}",
        *(f"{heading} {listed}." for heading, listed in needs(persona).items()),
    ]


def _as_json(quoted: QuotedPersonas) -> str:
    fields = {"audience", "as_of", "run_id", "simulated", "personas"}
    document = quoted.run.model_dump(mode="json", include=fields)
    for persona in document["personas"]:
        for review in persona["typical_reviews"]:
            review["text"] = quoted.texts.get(review["version"])
    return json.dumps(document, ensure_ascii=False)
