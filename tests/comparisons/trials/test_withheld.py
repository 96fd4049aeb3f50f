import json

import polars as pl
import pytest

from pipelines.errors import InputError
from pipelines.method.labels.builtin import THEMES
from pipelines.publishing import unseen_wording
from tests.builders import AS_OF, app_reviews
from tests.comparisons.trials.organiser import Organiser, filled

PRICING = next(theme for theme in THEMES if theme.name == "pricing").found_in(pl.col("text").fill_null(""))


@pytest.fixture
def organiser(home):
    return Organiser(home, {"app": app_reviews(2500)}, today=AS_OF)


def test_a_withheld_theme_is_scored_apart_and_unverified(organiser):
    opened = organiser.open(past=True, withhold=["pricing"])
    assert not pl.read_ndjson(opened.folder / "reviews.jsonl", infer_schema_length=None).filter(PRICING).height
    asked = [each["id"] for each in json.loads((opened.folder / "pack.json").read_text())["questions"]]
    assert [each for each in asked if "pricing" in each] == ["theme_rating:pricing"]
    assert "Some themes are withheld" in (opened.folder / "README.md").read_text()

    own = opened.round_.terms.audiences["app"]
    in_window = pl.col("created_at").str.head(10).is_between(pl.lit(str(own.test_start)), pl.lit(str(own.test_end)))
    hidden = organiser.reviews["app"].filter(in_window)
    ones = hidden.filter(PRICING)["rating"].cast(int).eq(1).mean()
    organiser.submit(
        "Angry", filled(opened, {("app", "theme_rating:pricing"): [1, 0, 0, 0, 0], ("app", "rating"): [0.2] * 5})
    )
    organiser.submit("Silent", filled(opened, {("app", "rating"): [0.2] * 5}))
    result = organiser.result()
    angry, silent = sorted(result.entries, key=lambda entry: entry.name)

    assert (angry.unseen.ndam["audience"], angry.unseen.leakage_safe) == (pytest.approx(ones), None)
    assert (silent.unseen.ndam["audience"], silent.unseen.coverage) == (0, 0)
    assert (angry.ndam, angry.coverage) == (silent.ndam, silent.coverage)
    assert result.rounds[0].windows[0].test_reviews == hidden.filter(~PRICING).height
    assert result.builtin_unseen.questions == 1
    assert "unverified" in unseen_wording.entrant_sentence(angry.unseen)


def test_what_is_withheld_must_be_a_theme_and_cannot_change(organiser):
    with pytest.raises(InputError, match="No audience has a theme called 'prcing'"):
        organiser.open(past=True, withhold=["prcing"])
    organiser.open(past=True, withhold=["pricing"])
    organiser.open("short", past=True, days=7, withhold=["pricing"])
    assert any("is scored only if it gets 30" in warning for warning in organiser.reporter.all)
    with pytest.raises(InputError, match="cannot change"):
        organiser.open(past=True, withhold=["ads"])
    assert organiser.open(past=True).round_.terms.audiences["app"].withheld == ["pricing"]
