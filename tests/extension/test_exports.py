"""Reading a folder of readers' exports."""

import datetime as dt
import itertools
import json
import random
from pathlib import Path

import pytest

from pipelines.audits.simulators.behaviour import HEADLINES, measure_behaviour
from pipelines.audits.simulators.builtin import PersonaSimulator
from pipelines.audits.simulators.credit import measure_credit
from pipelines.audits.simulators.flat_log import LogOptions
from pipelines.audits.simulators.log_file import read_log
from pipelines.audits.simulators.replay import Study, replay
from pipelines.errors import InputError
from tests.builders import save


def export(user, day, *ratings):
    event = {"item": "one", "time": "2026-01-01T10:00:00Z", "licence": "public-domain"}
    exported_at = day and f"2026-01-0{day}T12:00:00Z"
    events = [event | {"rating": rating} for rating in ratings]
    return json.dumps(
        {"study": "s", "user_id": user, "consent": True, "exported_at": exported_at, "events": events}, indent=2
    )


def read(files, folder="exports"):
    for name, content in files.items():
        save(content, f"{folder}/{name}")
    log = read_log(Path(folder), LogOptions(), str)
    return {user.user_id: [event.rating for event in user.events] for user in log.users}, " ".join(log.notes)


def test_the_last_export_counts_whatever_its_name_or_length():
    exports = [export("a", 1, 1, 1, 1), export("a", 1, 2), export("a", 2, 5), export("a", 2, 5)]
    for number, in_order in enumerate(itertools.permutations(exports)):
        names = ["log.json", "log (1).json", "mail/log.JSON", "log.json (1)"]
        ratings, notes = read(dict(zip(names, in_order, strict=True)) | {"b.json": export("b", 1, 3)}, f"try-{number}")
        assert (ratings, "Of 5 exports, 3 were left out" in notes) == ({"a": [5], "b": [3]}, True)


def test_files_that_are_not_read_are_counted_and_an_empty_log_adds_no_reader():
    others = {"notes.txt": "Two volunteers so far.", "letter.rtf": r"{\rtf1 Hello}", ".DS_Store": "x"}
    ratings, notes = read({"a.json": export("a", 1, 4), "b.json": export("b", 1), **others})
    assert (ratings, notes) == ({"a": [4]}, "Files that are not JSON were passed over: 2.")


@pytest.mark.parametrize(
    ("second", "words"),
    [
        (export("a", 1, 2), "b.json, record 1: its user has another trajectory in exports/a.json"),
        (export("a", None, 2), "no exported_at shows which is later"),
        (export("b", 1, 2)[:-20], "b.json is JSON that is cut short"),
        (export("b", 1, 2).replace("true", "false"), "b.json, record 1: it does not have the user's consent"),
        ('{"name": "something else"}', "b.json is not a reader's export"),
        ("", "b.json"),
        (export("b", 1, 2).replace('"s"', '"sample"'), "b.json, record 1 is from the study 'sample'"),
        (export("b", 1, 2).replace('"s"', '"s", "simulated": true'), "b.json, record 1 is from a simulated reader"),
    ],
)
def test_one_unusable_file_refuses_the_folder_and_is_named(second, words):
    with pytest.raises(InputError, match=words):
        read({"a.json": export("a", 1, 1), "b.json": second})


def test_a_folder_without_exports_is_refused():
    with pytest.raises(InputError, match="holds no reader's export"):
        read({"notes.txt": "Nobody yet."})
    with pytest.raises(InputError, match=r"late\.zip may hold an export; unpack it"):
        read({"a.json": export("a", 1, 1), "late.zip": "PK"})


def random_reader(number, *, marks_revisits):
    """A reader who stops at random, and the next day passes through the same chapter to go on."""
    seeded, time, events = random.Random(number), dt.datetime(2026, 1, 1, tzinfo=dt.UTC), []
    for chapter in range(40):
        shown = {"item": str(chapter), "licence": "licensed"}
        dwell, continued = seeded.lognormvariate(4.5, 0.3), seeded.random() < 0.7
        events.append(shown | {"time": time.isoformat(), "context": "first", "dwell": dwell, "continued": continued})
        time += dt.timedelta(seconds=dwell) if continued else dt.timedelta(1)
        if not continued:
            passing = {"context": "resumed", "revisit": marks_revisits, "dwell": 2, "continued": True}
            events.append(shown | passing | {"time": time.isoformat()})
            time += dt.timedelta(seconds=2)
    return {"user_id": str(number), "consent": True, "events": events}


@pytest.mark.parametrize(("marks_revisits", "passes"), [(True, []), (False, ["continue_auc", "log_dwell_mae"])])
def test_revisits_do_not_let_a_simulator_pass_on_noise(marks_revisits, passes):
    readers = [random_reader(number, marks_revisits=marks_revisits) for number in range(20)]
    study = Study.of(read_log(save(readers), LogOptions(), str))
    figures = measure_behaviour(study, replay(study, PersonaSimulator()).predictions).figures
    assert [name for name in HEADLINES if figures[name].passed] == passes


def test_feedback_at_a_revisit_is_not_scored_against_blaming_the_latest_event():
    readers = [random_reader(number, marks_revisits=True) for number in range(20)]
    credits = {}
    for user, reader in enumerate(sorted(readers, key=lambda each: each["user_id"])):
        for position, event in enumerate(reader["events"]):
            first_visit = str(position - event.get("revisit", 0))
            event["feedback"] = {"value": 1, "culprits": [first_visit]}
            credits[user, position] = {first_visit: 1}
    study = Study.of(read_log(save(readers), LogOptions(), str))
    f1 = measure_credit(study, credits, None)[0].figures["culprit_f1"]
    assert (f1.value, f1.baseline, f1.passed) == (1, 1, False)
