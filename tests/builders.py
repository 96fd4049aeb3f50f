"""Small reviews, splits and scored questions for the tests."""

import datetime as dt
import gzip
import io
import json
import uuid
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl

from pipelines.config.home import Home
from pipelines.config.input import InputSettings, ReadOptions
from pipelines.config.settings import Settings
from pipelines.method.answerers.answers import ANSWERERS, Answer, TrainingCounts
from pipelines.method.answerers.baselines import answer_as_baselines
from pipelines.method.answerers.local_engine import answer_as_audience
from pipelines.method.answerers.personas import build_personas
from pipelines.method.labels.codebook import build_codebook
from pipelines.method.questions.family import Question
from pipelines.reviews import sample
from pipelines.reviews.corpus import current_corpus
from pipelines.reviews.ingestion.ingest import ingest
from pipelines.reviews.readers.read_files import read_files
from pipelines.reviews.split import split
from pipelines.reviews.windows import Windows
from pipelines.scoring.archive import current_run_ids, load_run
from pipelines.scoring.changes import find_changes
from pipelines.scoring.question_scores import score_question
from pipelines.scoring.real_answers import RealAnswer, count_real_answers
from pipelines.scoring.run import score_run
from pipelines.workflows.erase import erase_from_store
from pipelines.workflows.workspace import Workspace

NOW = dt.datetime(2026, 7, 2, 12, tzinfo=dt.UTC)
AS_OF = sample.LAST_DAY
TEST_START = AS_OF - dt.timedelta(89)


def day(age):
    return str(AS_OF - dt.timedelta(age))


def reviews(*groups):
    """Each group is (how many, days before the as-of date, rating, text) and optionally a platform."""
    rows = [
        {"created_at": f"{day(age)}T12:00:00Z", "rating": rating, "text": text, "platform": next(iter(platform), None)}
        for count, age, rating, text, *platform in groups
        for _ in range(count)
    ]
    return pl.DataFrame(rows, infer_schema_length=None).with_row_index("review_id")


def app_reviews(size=2000, bad_release=112):
    return sample.sample_reviews(sample.SampleApp("app", sample.APPS[0].parts, size, 0.2, bad_release))


def save(content, name="file"):
    """Write text, bytes or JSON in the test's own folder."""
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    content = json.dumps(content) if isinstance(content, list | dict) else content
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def read(content, **flags):
    """The export in a file's text or bytes, or in a list or dict saved as JSON."""
    (export,) = delivered(save(content), **flags).exports
    return export


def delivered(*paths, settings=None, **flags):
    return read_files(paths, InputSettings.model_validate(settings or {}), ReadOptions(**flags), NOW)


def load(store, content, audience="app", *, now=NOW, **flags):
    """Ingest a frame, a file's text or bytes, or JSON."""
    content = content.write_csv() if isinstance(content, pl.DataFrame) else content
    path = save(content, f"{uuid.uuid4().hex}.csv")
    return ingest(store, audience, delivered(path, **flags), now=now)


def erase(store, review_id, platform=None, audience="app"):
    return erase_from_store(Workspace(Home(store.root.parent), Settings()), audience, review_id, platform)


def everything_in(home):
    """The bytes of every file in the home, with Parquet and gzip files unpacked."""
    return b"".join(unpacked(path) for path in home.root.rglob("*") if path.is_file())


def unpacked(path):
    if path.suffix == ".parquet":
        return repr(pl.read_parquet(path).rows()).encode()
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def alter_run(path, old, new):
    """Change a stored run's text, and leave its file well formed."""
    assert old in unpacked(path)
    path.write_bytes(gzip.compress(unpacked(path).replace(old, new, 1)))


def as_format_1(store):
    """Put a store back as a release before compression wrote it."""
    for path in store.root.glob("audiences/*/runs/*.gz"):
        path.with_suffix("").write_bytes(unpacked(path))
        path.unlink()
    save(store.manifest.model_copy(update={"format": 1}).model_dump_json(), store.root / "store.json")


def method(**settings):
    return Settings.model_validate(settings).method()


def only_patterns(patterns, **questions):
    off = {"builtin": False, "discover": 0}
    return method(themes=off | {"patterns": patterns}, features=off, questions=questions)


def sides(store, chosen=None, audience="app", as_of=AS_OF):
    return split(current_corpus(store.for_audience(audience)), Windows.ending(as_of, chosen or method()))


def evaluate(store, chosen=None, audience="app", as_of=AS_OF):
    """A run from the domain alone, for tests that are not about Dagster."""
    chosen = chosen or method()
    both = sides(store, chosen, audience, as_of)
    codebook = build_codebook(both.training, chosen)
    real = count_real_answers(both.heldout, codebook, chosen.questions)
    real = real.model_copy(update={"changes": find_changes(both.training, both.heldout, codebook.themes)})
    personas = build_personas(both.training, codebook, chosen.persona_count)
    return score_run(
        answer_as_audience(real.blind(), personas, codebook, both.training),
        answer_as_baselines(real.blind(), codebook, both.training),
        real,
        audience=audience,
        reviews_digest=both.corpus.digest_until(as_of),
        method=chosen,
        experiment=False,
        simulated=False,
        now=NOW,
    )


def current_runs(audience_store):
    return [load_run(audience_store, run_id) for run_id in current_run_ids(audience_store).values()]


def by_id(run):
    return {question.id: question for question in run.questions}


def scored(weekly_counts, family="rating", name="q", **said):
    """One scored question. Answerers that are not named give a flat guess, and None abstains."""
    size = len(weekly_counts[0])
    options = tuple(map(str, range(size)))
    question = Question(id=f"{family}:{name}", family=family, subjects=(name,), text="?", options=options)
    given = {answerer: said.get(answerer, np.ones(size)) for answerer in ANSWERERS}
    answers = {
        answerer: Answer(abstention="cannot tell") if shares is None else Answer.of(np.array(shares, float))
        for answerer, shares in given.items()
    }
    real = RealAnswer(question=question, weekly_counts=np.asarray(weekly_counts).tolist())
    return score_question(real, answers, TrainingCounts(last_window=[0] * size, ever=[0] * size))
