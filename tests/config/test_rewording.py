"""Every message that names a flag, as each of its readers outside the terminal gets it."""

import ast
import functools
import re
from pathlib import Path

import pytest

import pipelines
from pipelines.assets.failures import launchpad_fields
from pipelines.config.home import Home
from pipelines.config.rewording import CURES, REPHRASINGS, for_inbox, for_launchpad
from pipelines.config.settings import Settings
from pipelines.definitions import build_definitions

SOURCE = Path(pipelines.__file__).parent
AUDITS = ["audit_interventions", "audit_labels", "audit_retrieval", "audit_simulator"]
EVERY_JOB = ["ingest", "evaluate", "refresh", "experiment", "publish", "trials", *AUDITS]
ONLY_COMMANDS = []
READERS = {
    "comparisons/": ONLY_COMMANDS,
    "audits/agreement/": ONLY_COMMANDS,
    "audits/reading_study/": ONLY_COMMANDS,
    "audits/labels/gates.py": ONLY_COMMANDS,
    "audits/labels/handout.py": ONLY_COMMANDS,
    "audits/labels/sampling.py": ONLY_COMMANDS,
    "audits/labels/detectable.py": ONLY_COMMANDS,
    "operations/status.py": ONLY_COMMANDS,
    "publishing/server.py": ONLY_COMMANDS,
    "operations/asking/accuracy.py": ONLY_COMMANDS,
    "operations/asking/answering.py": ONLY_COMMANDS,
    "publishing/verifying.py": ONLY_COMMANDS,
    "publishing/wording.py:reproduce_command": ONLY_COMMANDS,
    "publishing/wording.py:_home_flag": ONLY_COMMANDS,
    "reviews/ingestion/app_audiences.py": ONLY_COMMANDS,
    "reviews/ingestion/erasing.py": ONLY_COMMANDS,
    "reviews/ingestion/mixed_apps.py": ONLY_COMMANDS,
    # These hold no messages, but a settings file, patterns and a flag's bare prefix.
    "config/template.py": [],
    "config/rewording.py": [],
    "config/loading.py:read_flags": [],
    "reviews/readers/sheets.py:_reword": [],
    "audits/canon/": ["audit_simulator"],
    "audits/cells.py": ["audit_labels"],
    "audits/interventions/": ["audit_interventions"],
    "audits/labels/": ["audit_labels"],
    "audits/retrieval/": ["audit_retrieval"],
    "audits/simulators/": ["audit_simulator"],
    "reviews/ingestion/ingest.py:_overlap_with_other_audiences": ["ingest"],
    "reviews/ingestion/": ["ingest", "inbox"],
    "reviews/readers/": ["ingest", "inbox"],
    "method/llm/": ["evaluate", "refresh", "experiment", *AUDITS],
    # The configured method can give none of these messages. They need an experiment's options.
    "config/llm.py": ["experiment", "audit_interventions"],
    "config/settings.py": ["experiment"],
    "evaluation/checks/holdout.py:windows_do_not_overlap": ["experiment"],
    "reviews/insufficient.py:choose other dates": ["experiment"],
    "reviews/windows.py": ["experiment"],
    "scoring/frame.py": ["experiment", "audit_retrieval"],
}
"""Who reads the messages of a path, or of a function or opening words in it. The first match counts.

A message that is not listed must make sense in every job.
"""


def written_text(node):
    """A string as it is written, with a date's digits in place of each value. None if it is no string."""
    if isinstance(node, ast.JoinedStr):
        return "".join(part.value if isinstance(part, ast.Constant) else "2025" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def strings_in(node):
    """Every string below a node, but for docstrings."""
    text = written_text(node)
    if text is not None:
        yield text
    elif not (isinstance(node, ast.Expr) and written_text(node.value)):
        for child in ast.iter_child_nodes(node):
            yield from strings_in(child)


@functools.cache
def messages():
    """Each string in the source that a job or the inbox can show, with its readers."""
    found = []
    for path in sorted(SOURCE.rglob("*.py")):
        file = path.relative_to(SOURCE).as_posix()
        if file.startswith(("cli/", "workflows/")):
            continue
        for definition in ast.parse(path.read_text()).body:
            for text in strings_in(definition):
                names = (f"{file}:{getattr(definition, 'name', '')}", f"{file}:{text}")
                matching = (readers for start, readers in READERS.items() if any(n.startswith(start) for n in names))
                found.append((text, next(matching, EVERY_JOB)))
    return [(text, readers) for text, readers in found if readers]


def flags_in(text):
    """The flags that a text names, other than in a whole command."""
    return re.findall(r"(?<![\w-])--[a-z0-9][\w*-]*", re.sub(r"`hindcast [^`]*`", "", text))


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    definitions = build_definitions(Home(tmp_path_factory.mktemp("home")))
    assert {job.name for job in definitions.jobs} == set(EVERY_JOB)
    return {name: definitions.resolve_job_def(name) for name in EVERY_JOB}


@pytest.fixture(scope="module")
def reword(jobs):
    fields = {name: launchpad_fields(job, job.nodes[0].definition) for name, job in jobs.items()}
    return lambda text, reader: for_inbox(text) if reader == "inbox" else for_launchpad(text, fields[reader])


@pytest.fixture(scope="module")
def reworded(reword):
    """Each reader, and each message with a flag or a command as that reader gets it."""
    for_terminal = [(text, readers) for text, readers in messages() if "--" in text or "`hindcast " in text]
    return [(reader, reword(text, reader)) for text, readers in for_terminal for reader in readers]


def test_no_message_names_a_flag_outside_the_terminal(reworded):
    """If this fails, give the job a field of the flag's name, add a line to CURES, or correct READERS."""
    assert len(reworded) > 150
    assert [(reader, text) for reader, text in reworded if flags_in(text)] == []


def test_no_message_names_a_command_whose_work_a_job_does(reworded):
    command = re.compile(r"`hindcast (run|ingest|pull|backtest|refresh|publish)\b")
    naming = [(reader, text) for reader, text in reworded if command.search(text)]
    no_job_can = re.compile("is before the calendar|--dry-run")  # Score a date with no partition, or estimate a cost.
    assert [(reader, text) for reader, text in naming if not no_job_can.search(text)] == []


def test_every_job_that_a_message_names_exists(reworded):
    named = {job for _, text in reworded for job in re.findall(r"the job (\w+)", text)}
    assert {"ingest", "refresh"} <= named <= set(EVERY_JOB)


def test_every_field_that_a_message_names_is_in_that_jobs_run_config(reworded, jobs):
    named = {
        (reader, section, field)
        for reader, text in reworded
        for fields, section in re.findall(
            r"((?:`\w+`(?:, | and )?)+) (?:is|are) in the Launchpad, under ([\w.]+)\.", text
        )
        for field in re.findall(r"`(\w+)`", fields)
    }
    assert ("experiment", "resources.experiment.config", "train_end") in named
    for reader, section, field in named:
        config_type = jobs[reader].run_config_schema.config_type
        for key in [*section.split("."), field]:
            assert key in config_type.fields, (reader, section, field)
            config_type = config_type.fields[key].config_type


def test_every_setting_that_a_message_names_exists(reworded):
    text = " ".join(text for _, text in reworded)
    named = {("holdout", key) for key in re.findall(r"(\w+)(?<! is)(?<! are) in hindcast\.toml", text)}
    named |= {(section, key) for key, section in re.findall(r"`(\w+)` is in hindcast\.toml, under \[(\w+)\]", text)}
    assert {("holdout", "test_days"), ("input", "scale")} <= named
    assert [(section, key) for section, key in named if key not in Settings().model_dump()[section]] == []


def test_every_pattern_still_matches_a_message():
    patterns = [*REPHRASINGS, *(pattern for cures in CURES.values() for pattern in cures)]
    source = "\n".join(text for text, _ in messages())
    assert [pattern for pattern in patterns if not re.search(pattern, source)] == []


@pytest.mark.parametrize("reader", ["evaluate", "experiment"])
def test_the_reasons_and_warnings_that_released_homes_hold_are_reworded(reword, reader):
    stored = [
        "a test window of 120 days would do (test_days in the settings, or `run --test-days 120`).",
        "give another --as-of date, or ingest more reviews.",
        "add the rating family to questions.families, or raise --test-days.",
        "ingest newer ones, or give --as-of 2025-03-01.",
        "ingest newer ones or give an earlier --as-of.",
    ]
    assert [flags_in(reword(cure, reader)) for cure in stored] == [[]] * 5


GAP = "app has next to no reviews; ingest newer ones, or give --as-of 2025-03-01."
IN_EXPERIMENT = "in the Launchpad, under resources.experiment.config."


@pytest.mark.parametrize(
    ("reader", "message", "expected"),
    [
        ("evaluate", GAP, "app has next to no reviews; ingest newer ones, or evaluate the partition of 2025-03-01."),
        (
            "experiment",
            GAP,
            f"app has next to no reviews; ingest newer ones, or set `as_of` to 2025-03-01. `as_of` is {IN_EXPERIMENT}",
        ),
        (
            "experiment",
            "--model and --mode are for a language model; add --engine llm.",
            "`model` and `mode` are for a language model; set `engine` to llm. "
            f"`model`, `mode` and `engine` are {IN_EXPERIMENT}",
        ),
        (
            "ingest",
            """a.csv has no date; try --map created_at=No. --map text='l'"'"'avis --scale x' --map rating=Note.""",
            """a.csv has no date; set `map: {created_at: "No.", text: "l'avis --scale x", rating: "Note"}`. """
            "`map` is in the Launchpad, under ops.raw_reviews.config.",
        ),
        (
            "inbox",
            "pass --map text='Größe', or --map text= to load the ratings alone.",
            'set `map = {text = "Größe"}`, or `map = {text = ""}` to load the ratings alone. '
            "`map` is in hindcast.toml, under [input].",
        ),
    ],
)
def test_a_cure_is_worded_for_its_reader(reword, reader, message, expected):
    assert reword(message, reader) == expected


@pytest.mark.parametrize(
    "message",
    [
        "in/--scale.csv, --scale.csv and a--map have no rows.",
        "Take it back with `hindcast ingest FILE --scale 0-10 --dry-run`.",
    ],
)
def test_a_files_name_and_a_whole_command_are_left_alone(reword, message):
    assert reword(message, "ingest") == message
