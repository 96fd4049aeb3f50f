import polars as pl
import pytest

from pipelines.reviews.random_split import shuffle_dates
from pipelines.reviews.split import split
from tests.builders import app_reviews, load, reviews, sides


def test_a_random_split_keeps_each_sides_size_and_ignores_row_order(store):
    hidden = []
    for name, rows in (("one", app_reviews()), ("two", app_reviews().reverse())):
        load(store, rows, name)
        by_time = sides(store, audience=name)
        windows = by_time.training.windows
        random = split(shuffle_dates(by_time.corpus, windows), windows)
        assert (len(random.training), len(random.heldout)) == (len(by_time.training), len(by_time.heldout))
        hidden.append(set(random.heldout.facts["review"]))
        assert hidden[-1].isdisjoint(random.training.facts["review"])
        assert 0 < by_time.heldout.facts.filter(pl.col("review").is_in(hidden[-1])).height < len(by_time.heldout) / 2
    assert hidden[0] == hidden[1]


@pytest.mark.slow
def test_a_random_split_is_an_experiment_that_is_compared_with_the_split_by_time(hindcast, home, store):
    load(store, reviews((300, 200, 5, "a"), (100, 1, 1, "a")))
    (by_time,) = hindcast("run", "--json").documents
    before, (run,) = home.report.read_bytes(), hindcast("run", "--split", "random", "--json").documents
    assert (run["holdout"]["method"], run["leakage_safe"], run["experiment"]) == ("random", False, True)
    assert run["by_time"]["ndam"] == by_time["summary"]["ndam"]["audience"] < 0.1
    assert run["summary"]["ndam"]["audience"] > 0.8
    assert "and the split by time" in hindcast("run", "--split", "random").out
    assert "This split ignores time" in next(home.experiments.glob(f"*{run['run_id']}*")).read_text()
    assert home.report.read_bytes() == before
