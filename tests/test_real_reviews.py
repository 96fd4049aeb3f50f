"""What a product manager would look for, on real reviews."""

import pytest

from tests.builders import evaluate, load


@pytest.mark.parametrize(
    ("app", "themes", "families"),
    [("monzo", {"account", "card", "pots", "customer-support"}, 6), ("laftel", {"광고", "결제", "멤버십", "판권"}, 3)],
)
@pytest.mark.slow
def test_themes_and_personas_make_sense(store, real_data, app, themes, families):
    receipt = load(store, (real_data / "reviews" / f"{app}.csv").read_bytes())
    run = evaluate(store, as_of=receipt.last.date())
    assert {theme.name for theme in run.themes} >= themes
    assert len({question.family for question in run.questions}) >= families
    for need in ("Fans who care about “", "Users upset about “"):
        assert any(persona.name.startswith(need) for persona in run.personas)
    assert run.summary.versus["uniform"].verdict == "beats"
    assert run.leak_alarm.status == "clear"
