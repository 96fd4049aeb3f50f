"""The `hindcast` package, as a script or a notebook uses it."""

import asyncio
import datetime as dt
import io
import json
import logging
import re
import signal
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import hindcast as api
from pipelines.reviews.sample import APPS, sample_reviews
from pipelines.store.store import Store
from tests.builders import AS_OF, app_reviews, day, load, reviews, save

STARS = [1, 2, 3, 4, 5]
HOSTILE = '<img src=x onerror="alert(1)">\x1b[2J'


def stored_reviews(home, audience="app"):
    (batch,) = Store(Path(home, "store")).for_audience(audience).batches.glob("*.parquet")
    return pl.read_parquet(batch)


def tags_of(result):
    tags = set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _attributes: tags.add(tag)
    parser.feed(result._repr_html_())
    return tags


class RatingOnly:
    def answer(self, question, reviews):
        return [0.2] * 5 if question.family == "rating" else None


@pytest.mark.slow
def test_the_examples_in_the_docs_run_and_print_what_the_page_shows(capsys, tmp_path, with_earlier_windows):
    page = (Path(__file__).parents[1] / "docs/python.md").read_text(encoding="utf-8")
    sample_reviews(APPS[0]).write_csv("fernwallet.csv")
    examples = re.findall(r"(?s)```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", page)
    assert len(examples) == page.count("```python")
    names = {}
    for code, shown in examples:
        exec(code, names)
        printed = capsys.readouterr().out.replace(str(tmp_path), "…")
        if shown:  # Where a line breaks depends on the length of the home's path.
            assert printed.split() == shown.split()


@pytest.mark.slow
def test_a_script_with_no_main_guard_runs_once_in_silence_and_without_the_cli():
    app_reviews(800).write_csv("app.csv")
    script = """
import sys
started = []
sys.addaudithook(lambda event, details: started.append(details[1]) if event == "subprocess.Popen" else None)
import multiprocessing, psutil
import hindcast
print("once")

class Abstains:
    def answer(self, question, reviews):
        return None

hindcast.ingest("app.csv")
hindcast.run()
assert hindcast.backtest(count=8, every=7).windows["ndam"].null_count() == 0
hindcast.ask("How would you rate the app?", [1, 2, 3, 4, 5])
hindcast.score(Abstains(), name="Abstains")
assert not [name for name in sys.modules if name.startswith("pipelines.cli")]
assert not [command for command in started if sys.executable in command]
assert not multiprocessing.active_children() and not psutil.Process().children()
"""
    done = subprocess.run([sys.executable, save(script, "script.py")], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "once\n", "")


@pytest.mark.parametrize("module", ["hindcast", "pipelines.api"])
@pytest.mark.slow
def test_importing_it_does_not_import_the_cli(module):
    program = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert "pipelines.workflows.exchange" in loaded.split()
    assert "pipelines.cli" not in loaded


@pytest.mark.slow
def test_a_run_in_an_event_loop_is_the_commands_run_and_prints_nothing(hindcast, home, app_file, capsys, recwarn):
    async def notebook_cell():
        return api.run(app_file)

    result = asyncio.run(notebook_cell())
    assert tuple(capsys.readouterr()) == ("", "")
    assert not [str(warning.message) for warning in recwarn if warning.category is RuntimeWarning]
    (run,) = hindcast("run", "--json").documents
    summary = run["summary"]
    assert result.to_dict() == run
    assert (result.run_id, result.as_of, result.report) == (run["run_id"], AS_OF, home.front_page)
    assert (result.ndam, result.no_score_reason) == (summary["ndam"]["audience"], None)
    overall = json.loads(home.report.read_bytes())["headline"]["conclusion"]["overall"]
    assert (result.verdict, result.no_verdict_reason) == (overall["finding"], None)
    assert result.lead == pytest.approx(summary["versus"]["trend_prior"]["difference"])
    assert dict(result.scores.select("answerer", "ndam").rows()) == summary["ndam"]
    lead = result.scores.filter(answerer="recent_prior").select("lead_low", "lead_high").row(0)
    assert list(lead) == summary["versus"]["recent_prior"]["interval"]
    assert result.questions["real"].to_list() == [question["real"] for question in run["questions"]]
    assert result.answers.height == result.questions.height * result.scores.height
    assert result.personas["weight"].sum() == pytest.approx(1)
    assert result.ingested.audiences["added"].to_list() == [2000]
    for shown in (repr(result), result._repr_html_()):
        assert all(words in shown for words in (f"{result.ndam:.3f}", "NDAM is the overlap", "leakage-safe"))

    answer = api.ask("How would you rate the app?", STARS)
    (asked,) = hindcast("ask", answer.question, *(f"--option={stars}" for stars in STARS), "--json").documents
    assert (answer.to_dict(), answer.shares["share"].to_list()) == (asked, asked["shares"])
    assert answer.measured_ndam == pytest.approx(run["questions"][0]["ndam"]["audience"])

    early = api.run(as_of=day(725))
    assert (early.ndam, early.coverage, early.verdict, early.run_id, early.report) == (None,) * 5
    assert "needs 30" in early.no_score_reason
    assert early.no_verdict_reason == early.no_score_reason
    assert "not scored" in repr(early)
    for table in ("scores", "questions", "answers", "skipped", "personas"):
        assert_frame_equal(getattr(early, table), getattr(result, table).clear())


def test_a_backtest_in_a_thread_has_a_row_and_a_reason_for_a_date_it_cannot_score(store):
    load(store, app_reviews(800))
    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(api.backtest, as_of=AS_OF, count=2, every=700).result()
    scored, unscored = result.windows.to_dicts()
    assert (scored["as_of"], scored["ndam"], scored["reason"]) == (AS_OF, result.runs[0].ndam, None)
    assert (unscored["ndam"], unscored["verdict"], "needs 30" in unscored["reason"]) == (None, None, True)
    assert (result.lead_windows, result.lead, "In one window, " in repr(result)) == (1, scored["lead"], True)
    assert f"{day(700)} was not scored" in repr(result)


def test_an_answerer_is_scored_with_its_abstentions_and_its_name_is_escaped(store):
    load(store, app_reviews(800))
    result = api.score(RatingOnly(), name="<b>Flat</b>")
    rating, *others = result.questions.to_dicts()
    assert rating["shares"] == pytest.approx([0.2] * 5)
    assert {(row["shares"], row["ndam"], row["abstention"]) for row in others} == {(None, None, "it gave no answer")}
    assert (result.leakage_safe, bool(result.leakage_reason), result.report.exists()) == (None, True, True)
    assert ("b" in tags_of(result), "&lt;b&gt;Flat" in result._repr_html_()) == (False, True)

    class Broken:
        def answer(self, question, reviews):
            raise FileNotFoundError("weights.bin")

    with pytest.raises(FileNotFoundError):
        api.score(Broken(), name="Broken")


def test_other_peoples_text_is_neither_markup_nor_a_terminal_command():
    api.ingest(reviews(*((20, age, 1 + age % 5, f"The app {HOSTILE} {age}") for age in range(5))), audience="app")
    answer = api.ask(f"How would you rate the app? {HOSTILE}", [*STARS, HOSTILE])
    rated = api.ask("How would you rate the app?", STARS)
    loaded = api.ingest(save("date,rating\n2025-01-01,5", f"{HOSTILE}.csv"), audience="odd", dry_run=True)
    for result in (answer, rated, loaded):
        assert "&lt;img" in result._repr_html_()
        assert tags_of(result) <= {"div", "p", "strong", "table", "thead", "tbody", "tr", "th", "td"}
        assert "\x1b" not in repr(result) + result._repr_html_()


def test_with_too_little_evidence_the_shares_are_null_with_a_reason(store):
    load(store, app_reviews(200))
    answer = api.ask("Do you own a cat?", ["Yes", "No"])
    assert answer.shares.rows() == [("Yes", None, None, None), ("No", None, None, None)]
    assert (answer.expected_error, answer.measured_ndam) == (None, None)
    assert all((answer.abstention, answer.no_expected_reason, answer.no_measured_reason))
    assert "No answer" in repr(answer)


ROWS = """review_id,created_at,rating,text,app_version
1,2025-01-01T23:30:00Z,5,Très bien,1.10
2,2025-01-02T08:00:00Z,,No stars,1.2
3,2025-01-03T08:00:00Z,1,,2.0.1
""" + "".join(f"{number},2025-01-{number:02}T08:00:00Z,4,Fine {number},2.1.0\n" for number in range(4, 30))


def pandas_in_tokyo(path):
    frame = pd.read_csv(path, parse_dates=["created_at"], index_col="created_at")
    return frame.tz_convert("Asia/Tokyo").astype({"app_version": "category"})


def pandas_with_mixed_columns(path):
    frame = pd.read_csv(path, dtype=object)
    frame.loc[0, "rating"] = 5
    times = [dt.datetime.fromisoformat(time) for time in frame["created_at"]]
    times[0] = times[0].astimezone(dt.timezone(dt.timedelta(hours=9)))
    frame["created_at"] = pd.Series(times, dtype=object)
    frame[0] = [{"likes": 1}, [2], *[uuid.UUID(int=3)] * (len(frame) - 2)]
    return frame


@pytest.mark.parametrize(
    "read",
    [
        lambda path: pl.read_csv(path, infer_schema=False),
        lambda path: pl.scan_csv(path, try_parse_dates=True),
        lambda path: pl.read_csv(path).with_columns(extra=pl.Series([object()] * 29)),
        pd.read_csv,
        pandas_in_tokyo,
        pandas_with_mixed_columns,
    ],
)
@pytest.mark.slow
def test_a_data_frame_is_stored_as_a_file_of_the_same_rows_is(read, store):
    path = save(ROWS, "app.csv")
    load(store, ROWS)
    expected = api.ingest(path, home="file", dry_run=True)
    result = api.ingest(read(path), audience="app", home="frame")
    assert_frame_equal(stored_reviews("frame"), stored_reviews(store.root.parent))
    assert_frame_equal(result.audiences.drop("ingest_id"), expected.audiences.drop("ingest_id"))
    assert result.rejections.select("file", "rows").rows() == [("The data frame", 1)]


def test_a_frame_of_two_apps_makes_two_audiences_and_run_stores_neither(store):
    frame = app_reviews(40).with_columns(app=pl.Series(["fern", "moss"] * 20))
    with pytest.raises(api.InputError, match=r"several audiences \(fern, moss\)"):
        api.run(frame)
    assert store.audiences() == []
    assert api.ingest(frame).audiences.select("audience", "total").rows() == [("fern", 20), ("moss", 20)]


FRAME = pl.DataFrame({"date": ["02/05/2025"], "rating": [5]})


def test_wide_integers_and_empty_objects_in_a_frame_are_no_obstacle(home):
    rows = {"date": ["2024-01-01"], "rating": [1]}
    api.ingest(pd.DataFrame(rows | {"extra": [{}]}), audience="empty")
    api.ingest(pl.DataFrame(rows | {"review_id": pl.Series([2**100], dtype=pl.Int128)}), audience="wide")
    assert stored_reviews(home.root, "empty")["rating"].to_list() == [1]
    assert stored_reviews(home.root, "wide")["review_id"].to_list() == [str(2**100)]


def test_the_callers_log_file_and_sigterm_handler_are_left_alone(app_file):
    log = logging.Logger("caller")
    log.addHandler(logging.FileHandler("my.log", mode="w"))
    original = signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        log.error("before")
        api.ingest(app_file)
        log.error("after")
        assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    finally:
        signal.signal(signal.SIGTERM, original)
        log.handlers[0].close()
    assert Path("my.log").read_text().split() == ["before", "after"]


@pytest.mark.slow
@pytest.mark.thorough
def test_calls_from_several_threads_each_get_their_own_result(store):
    load(store, app_reviews(800))
    script = """
import hindcast, sys
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor(4) as threads:
    print(*(result.as_of for result in threads.map(lambda day: hindcast.run(as_of=day), sys.argv[1:])))
"""
    days = [day(age) for age in range(4)]
    done = subprocess.run([sys.executable, "-c", script, *days], capture_output=True, text=True, timeout=300)
    assert (done.stdout.split(), done.stderr) == (days, "")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: api.ingest("missing.csv"), "does not exist"),
        (lambda: api.ingest(""), "give a path"),
        (lambda: api.ingest([]), "at least one"),
        (lambda: api.ingest([{"rating": 5}]), "Polars or pandas frame"),
        (lambda: api.ingest("~no-such-user/x.csv"), "does not exist"),
        (lambda: api.ingest(io.StringIO("date,rating\n")), "must be a path"),
        (lambda: api.ingest(pl.scan_csv("missing.csv"), audience="app"), "lazy frame cannot be collected"),
        (
            lambda: api.ingest(FRAME.with_columns(x=pl.Series([[{}]]).first()), audience="app"),
            "a type that cannot be read",
        ),
        (lambda: api.ingest(None), "Polars or pandas frame"),
        (lambda: api.ingest(FRAME, date_order="dmy"), 'audience="NAME"'),
        (lambda: api.ingest(FRAME, audience="app"), "--date-order is the argument date_order."),
        (lambda: api.run(FRAME, audience="app"), "date_order of hindcast.ingest"),
        (lambda: api.ingest(FRAME.clear(), audience="app"), "no rows"),
        (lambda: api.ingest(pd.DataFrame(), audience="app"), "no rows"),
        (lambda: api.ingest(FRAME.drop("rating"), audience="app"), "The data frame has no rating column"),
        (lambda: api.ingest(FRAME, audience="app", map={"text": "ratin"}), "the nearest is rating"),
        (lambda: api.ingest(pd.DataFrame([[1, 2]], columns=["a", "a"])), "2 columns named a"),
        (lambda: api.ingest("app.csv", timezone="Mars"), "timezone cannot be 'Mars'"),
        (lambda: api.ingest("app.csv", audience=7), "give a string"),
        (lambda: api.ingest("app.csv", home="app.csv"), "argument home"),
        (lambda: api.run(), "no reviews yet"),
        (lambda: api.run(as_of="26/05/2025"), "as_of cannot be"),
        (lambda: api.run(as_of=dt.datetime(2025, 5, 26, tzinfo=dt.UTC)), "datetime.date"),
        (lambda: api.run(as_of="2999-01-01"), "today"),
        (lambda: api.run(engine="gpt"), "engine cannot be 'gpt'"),
        (lambda: api.run("app.csv", engine="llm", model="m"), "OPENAI_API_KEY"),
        (lambda: api.run(budget=float("nan")), "budget cannot be"),
        (lambda: api.run("app.csv", frame="old"), "takes no new reviews"),
        (lambda: api.backtest(count=0), "count cannot be 0"),
        (lambda: api.backtest(every=1.5), "every cannot be"),
        (lambda: api.ask("Why?", "Yes"), "give a list"),
        (lambda: api.ask("Why?", ["Yes"]), "--option is the argument options"),
        (lambda: api.score(RatingOnly, name="x"), "must be an object"),
        (lambda: api.score(RatingOnly(), name=" "), "name cannot be"),
    ],
)
def test_bad_input_raises_an_input_error_and_stores_nothing(store, app_file, call, cause):
    with pytest.raises(api.InputError, match=re.escape(cause)):  # This also searches the error's notes.
        call()
    assert store.audiences() == []


@pytest.mark.slow
def test_a_models_usage_is_a_note_and_its_failure_is_raised(home, store, model):
    load(store, app_reviews(800))
    save("[personas]\ncount = 2", home.settings)
    with pytest.raises(api.ModelError):
        api.backtest(count=2, engine="llm", model="m", offline=True)
    result = api.run(engine="llm", model="m")
    assert (result.leakage_safe, result.report.parent) == (None, home.experiments)
    assert any(f"{len(model.requests):,} calls" in note for note in result.notes)
