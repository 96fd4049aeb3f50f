"""The built extension in real Chromium, with scripted readers."""

import datetime as dt
import http.server
import json
import random
import threading
from pathlib import Path

import jsonschema
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.builders import save
from tests.extension.volunteer import AFTER_THE_NEXT_SAVE, Volunteer
from tests.publishing.reading import document, mentions

pytestmark = pytest.mark.browser

START = dt.datetime(2026, 1, 5, 20, tzinfo=dt.UTC).timestamp()
DAY = 86_400
MARKUP = "<img src=x onerror=alert(1)></script><b>${1}</b> __MSG_name__"
TEXT = "\n\n".join(["Twenty words " * 10] * 20)
"""It takes 100 seconds to read, and is a few screens long."""


def study(purpose="To test the extension.", first_text=TEXT):
    """Chapters 1 and 2, a choice of 3a or 3b, and then 4 to 12."""
    endings = {
        "2": 'choices = [{label = "Left", chapter = "3a"}, {label = "Right", chapter = "3b"}]',
        "3a": 'next = "4"',
        "3b": 'next = "4"',
    }
    chapters = "".join(
        f'[[stories.chapters]]\nid = "{name}"\ntitle = "Part {name}"\ntags = ["{("calm", "tense")[at % 2]}"]\n'
        f"{endings.get(name, '')}\ntext = '''{TEXT if at else first_text}'''\n"
        for at, name in enumerate(["1", "2", "3a", "3b", *range(4, 13)])
    )
    return (
        f"id = 'test'\nidle_seconds = 120\n"
        f"title = '{MARKUP}'\nresearcher = '{MARKUP}'\ncontact = '{MARKUP}'\npurpose = '{purpose}'\n"
        f"[[stories]]\nid = 'tale'\ntitle = '{MARKUP}'\nauthor = '{MARKUP}'\nlicence = 'author-consent'\n{chapters}"
    )


@pytest.fixture
def volunteer(hindcast):
    """A function that gives a new reader the extension."""
    assert hindcast("extension", save(study(), "study.toml"), "--out", "built").status == 0
    with sync_playwright() as playwright:
        yield lambda name="reader": Volunteer(playwright, "built", name)


def begin(reader):
    reader.press("I agree")
    reader.press("Start reading")


def fields(export, *names):
    return [tuple(event[name] for name in names) for event in export["events"]]


def test_scripted_readers_go_from_consent_to_a_score(volunteer, hindcast, home):
    exports, seeded = Path("exports"), random.Random(0)
    rated, first_shown = [], []
    for number in range(6):
        reader, branch = volunteer(f"reader-{number}"), ("Left", "Right")[number % 2]
        with reader.browsing(START + 600 * number):
            begin(reader)
            reader.read(40 + number)
            reader.look_away(300)
            reader.wait(10)
            reader.press("Continue")
            reader.read(60)
            reader.press(branch)
            reader.read(30, share=0.6)
            reader.export(exports / "early")
        with reader.browsing(START + DAY + 60 * number):
            reader.press("Go on reading: Part 3")
            for part in range(3, 12):
                reader.read(seeded.choice([4, 9, 70, 90, 110]) + number)
                if part > 8:
                    reader.rate(seeded.choice([1, 5]), seeded.choice(["This chapter", f"Part {part - 1}"]))
                reader.press("Continue")
            for name in ("Part 1", "Part 2", "Part 4", "Part 5"):
                reader.read_again(name)
                reader.read(seeded.choice([5, 50]))
            reader.comment("A private remark")
            export = reader.export(exports)
        chosen = f"tale/3{'ab'[number % 2]}"
        assert fields(export, "item", "dwell", "continued", "continuation")[:3] == [
            ("tale/1", 50 + number, True, None),
            ("tale/2", 60, True, chosen),
            (chosen, 30, False, None),
        ]
        assert (export["simulated"], fields(export, "item", "context")[3]) == (True, (chosen, "resumed"))
        first_shown += [event["time"] for event in export["events"] if not event["revisit"]]
        rated += [event["time"] for event in export["events"] if event["feedback"]]

    cut = dt.datetime.fromtimestamp(START + DAY + 500, dt.UTC)
    finished = hindcast("audit", "simulator", exports, "--split", cut.isoformat(), "--json")
    (audit,) = finished.documents
    schema = document(home, "trajectory.schema.json")
    files = list(exports.rglob("*.json"))
    for file in files:
        jsonschema.validate(json.loads(file.read_text()), schema)
    split = audit["split"]
    first_showings = sum(dt.datetime.fromisoformat(time) >= cut for time in first_shown)
    assert (len(files), split["users"], split["train_events"] + split["test_events"]) == (12, 6, 6 * 17)
    assert (audit["simulated"], audit["continued_is_proxy"]) == (True, False)
    assert audit["behaviour"]["figures"]["log_dwell_mae"]["n"] == first_showings > 0
    assert (
        audit["credit"]["figures"]["culprit_f1"]["n"]
        == sum(dt.datetime.fromisoformat(time) >= cut for time in rated)
        > 5
    )
    assert "6 were left out" in finished.err
    assert not mentions(home, "A private remark", export["user_id"])


def test_dwell_stops_when_idle_and_a_long_break_starts_a_new_event(volunteer):
    reader = volunteer()
    with reader.browsing(START):
        begin(reader)
        reader.read(600, share=0.5)
        reader.page.keyboard.press("Shift")
        reader.wait(7)
        reader.reload()
        reader.press("Go on reading")
        reader.wait(3)
        reader.look_away(3600)
        reader.read(15)
        reader.press("Continue")
        export = reader.export()
    began = dt.datetime.fromtimestamp(START, dt.UTC)
    assert [(dt.datetime.fromisoformat(time) - began).seconds for (time,) in fields(export, "time")] == [0, 4210, 4225]
    assert fields(export, "context", "dwell", "continued", "fast_swipe") == [
        ("first", 130, False, False),
        ("resumed", 15, True, None),
        ("first", 0, False, True),
    ]
    assert fields(export, "scroll", "length", "licence")[:2] == [
        (pytest.approx(0.5, abs=0.03), 100, "licensed"),
        (1, 100, "licensed"),
    ]


def test_the_log_and_the_place_survive_closing_the_browser_and_a_clock_that_is_set_back(volunteer):
    reader = volunteer()
    top_paragraph = """[...document.querySelectorAll("#text p")].findIndex(each =>
        each.getBoundingClientRect().bottom > document.querySelector("header").offsetHeight + 24)"""
    with reader.browsing(START):
        begin(reader)
        early = reader.export()
        reader.press("Stories")
        reader.press("Go on reading")
        reader.read(25)
        reader.press("Continue")
        reader.read(33, share=0.8)
        reader.comment("Half a thought")
        reader.scroll_to(0.7)
        place = reader.page.evaluate(top_paragraph)
    with reader.browsing(START - DAY):
        reader.press("Go on reading: Part 2")
        assert reader.page.evaluate(top_paragraph) == place > 0
        reader.press("Right")
        export = reader.export()
    assert fields(export, "item", "dwell", "comment") == [
        ("tale/1", 25, False),
        ("tale/2", 33, "Half a thought"),
        ("tale/3b", 0, False),
    ]
    assert fields(export, "time") == sorted(fields(export, "time"))
    assert (export["user_id"], export["exported_at"] > early["exported_at"]) == (early["user_id"], True)


def test_a_rating_names_its_culprit_and_only_a_chapter_that_was_read_is_reread(volunteer):
    reader = volunteer()
    with reader.browsing(START):
        begin(reader)
        reader.read(50)
        reader.rate(4)
        reader.press("Continue")
        reader.read(19)
        reader.rate(1, "Part 1")
        reader.press("Left")
        reader.read(21)
        reader.rate(5, "This chapter")
        for name in ("Part 2", "Part 1"):
            reader.read_again(name)
            reader.read(30)
        reader.press("Stories")
        expect(reader.page.get_by_role("button", name="Go on reading: Part 3a")).to_be_visible()
        export = reader.export()
    assert fields(export, "fast_swipe", "reread", "continued", "rating", "feedback") == [
        (False, False, True, 4, {"value": 0.5, "culprits": None}),
        (True, False, True, 1, {"value": -1, "culprits": ["0"]}),
        (False, False, False, 5, {"value": 1, "culprits": ["2"]}),
        (None, False, False, None, None),
        (False, True, False, None, None),
    ]


def test_coming_back_to_a_short_chapter_invents_nothing(volunteer, hindcast):
    hindcast("extension", save(study(first_text="Twenty words " * 100), "study.toml"), "--out", "built")
    reader = volunteer()
    with reader.browsing(START):
        begin(reader)
        reader.wait(40)
        reader.rate(2, "This chapter")
        reader.comment("Half a")
        for hour in range(3):
            reader.wait(3600)
            reader.page.mouse.move(10 * hour, 200)
    with reader.browsing(START + DAY):
        reader.press("Go on reading")
        expect(reader.page.get_by_label("A comment")).to_have_value("Half a")
        reader.wait(2)
        reader.rate(1)
        reader.read_again("Part 1")
        reader.wait(30)
        reader.page.get_by_role("button", name="Continue").dblclick()
        reader.page.get_by_role("button", name="Pause logging").dblclick()
        expect(reader.page.get_by_text("Logging is paused")).to_be_visible()
        export = reader.export()
    assert fields(export, "item", "context", "revisit", "dwell", "comment", "feedback") == [
        ("tale/1", "first", False, 160, False, None),
        ("tale/1", "resumed", True, 2, "Half a", {"value": -1, "culprits": ["0"]}),
        ("tale/1", "reread", True, 30, False, None),
        ("tale/2", "first", False, None, None, None),
    ]


def test_the_place_is_kept_within_a_long_paragraph(volunteer, hindcast):
    hindcast("extension", save(study(first_text="Twenty words " * 2000), "study.toml"), "--out", "built")
    reader = volunteer()
    with reader.browsing(START):
        begin(reader)
        reader.scroll_to(0.6)
        before = reader.page.evaluate("scrollY")
        reader.press("Stories")
        reader.press("Go on reading")
        assert reader.page.evaluate("scrollY") == pytest.approx(before, abs=5)


def test_nothing_that_is_read_during_a_pause_is_logged(volunteer):
    reader = volunteer()
    with reader.browsing(START):
        begin(reader)
        reader.read(30, share=0.5)
        reader.press("Pause logging")
        reader.press("Continue")
        expect(reader.page.get_by_label("A comment")).to_be_hidden()
    with reader.browsing(START + 120):
        reader.press("Go on reading: Part 2")
        reader.read(40)
        reader.press("Left")
        reader.read(40)
        reader.press("Resume logging")
        reader.wait(12)
        reader.press("Pause logging")
        export = reader.export()
    assert fields(export, "item", "context", "dwell", "continued", "continuation") == [
        ("tale/1", "first", None, None, None),
        ("tale/3a", "resumed", 12, None, None),
    ]


def test_nothing_is_stored_before_consent_or_after_deletion(volunteer):
    reader = volunteer()
    with reader.browsing(START):
        reader.page.keyboard.press("PageDown")
        reader.look_away(10)
        assert (reader.stored(), reader.page.get_by_role("button").all_inner_texts()) == ({}, ["I agree to take part"])
        begin(reader)
        reader.read(30)
        reader.comment("Something regretted")
        first_id = reader.export()["user_id"]
        assert "Something regretted" in json.dumps(reader.stored())
        assert reader.files_with("Something regretted")

        second_tab = reader.context.new_page()
        second_tab.goto(reader.page.url)
        expect(second_tab.get_by_role("heading", name="open in another tab")).to_be_visible()
        reader.page.bring_to_front()
        reader.press("Delete everything")
        reader.press("Keep it")
        assert reader.stored()
        reader.press("Delete everything")
        reader.press("Delete it all")
        expect(reader.page.get_by_role("heading", name="Everything is deleted")).to_be_visible()
        reader.wait(10)
        reader.page.keyboard.press("PageDown")
        reader.page.evaluate(AFTER_THE_NEXT_SAVE)
        assert (reader.stored(), "regretted" in reader.page.content(), first_id in reader.page.content()) == (
            {},
            False,
            False,
        )
        reader.page.close()
        reader.page = second_tab
        expect(second_tab.get_by_role("button", name="I agree")).to_be_visible()
    assert reader.files_with("Something regretted") == reader.files_with(first_id) == []
    with reader.browsing(START + DAY):
        assert reader.stored() == {}
        reader.press("I agree")
        export = reader.export()
    assert (export["events"], export["user_id"] != first_id) == ([], True)


def test_a_changed_description_needs_consent_again_and_keeps_the_log(volunteer, hindcast):
    reader = volunteer()
    with reader.browsing(START):
        begin(reader)
        reader.read(30)
    assert hindcast("extension", save(study("To sell the logs."), "study.toml"), "--out", "built").status == 0
    with reader.browsing(START + DAY):
        expect(reader.page.get_by_text("This description has changed")).to_be_visible()
        before = reader.stored()
        reader.press("Your log")
        reader.press("Stories")
        assert (reader.heading, reader.stored()) == (MARKUP, before)
        reader.press("I agree")
        assert fields(reader.export(), "item", "dwell") == [("tale/1", 30)]


def test_no_request_leaves_the_extension(volunteer):
    received = []

    class Listener(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(self.path)
            self.send_error(404)

        do_POST = do_GET  # noqa: N815

    try_everything = """async url => {
        await fetch(`${url}/fetch`, {mode: "no-cors"}).catch(() => {});
        await new Promise(done => { new WebSocket(`${url.replace("http", "ws")}/socket`).onerror = done; });
        if (self.Image) await new Promise(done => Object.assign(new Image(), {onerror: done, src: `${url}/image`}));
    }"""
    reader = volunteer()
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Listener) as server, reader.browsing(START):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        begin(reader)
        reader.rate(3)
        reader.comment(f"<img src={url}/comment>")
        reader.press("Continue")
        reader.export()
        own = reader.page.url.removesuffix("reader.html")
        assert f"{own}study.js" in reader.requests
        assert [each for each in reader.requests if not each.removeprefix("blob:").startswith(own)] == []

        # Even code that tried could reach nothing, where an ordinary page reaches the same server.
        reader.page.evaluate(try_everything, url)
        (worker,) = (each for each in reader.context.service_workers if each.url.startswith(own))
        worker.evaluate(try_everything, url)
        assert received == []
        assert reader.page.evaluate("chrome.permissions.getAll()") == {"origins": [], "permissions": ["storage"]}
        ordinary = reader.context.new_page()
        ordinary.goto(f"{url}/page")
        ordinary.evaluate(try_everything, url)
        assert {"/fetch", "/socket", "/image"} <= set(received)
        server.shutdown()


@pytest.mark.parametrize(("scheme", "width"), [("light", 900), ("dark", 320)])
def test_every_screen_shows_markup_as_text_takes_the_focus_and_passes_axe(volunteer, hindcast, scheme, width):
    long_word = "a" * 200
    assert (
        hindcast("extension", save(study(MARKUP, f"{MARKUP} {long_word}"), "study.toml"), "--out", "built").status == 0
    )
    reader = volunteer()

    def check(markup_count, focus="H1"):
        assert [each["id"] for each in Axe().run(reader.page).response["violations"]] == []
        assert reader.page.locator("body").inner_text().count(MARKUP) == markup_count
        assert reader.page.evaluate("[document.images.length, document.activeElement.tagName]") == [0, focus]
        assert reader.page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    with reader.browsing(START):
        reader.page.emulate_media(color_scheme=scheme)
        reader.page.set_viewport_size({"width": width, "height": 700})
        assert reader.page.evaluate("[document.title, chrome.runtime.getManifest().name]") == [MARKUP, MARKUP]
        check(4)
        reader.page.keyboard.press("Tab")
        reader.page.keyboard.press("Enter")
        check(4)
        reader.page.keyboard.press("Tab")
        reader.page.keyboard.press("Enter")
        check(2)
        reader.comment(MARKUP)
        reader.press("Continue")
        check(1)
        reader.press("Your log")
        check(2)
        reader.press("Delete everything")
        check(2, "BUTTON")
        reader.press("Delete it all")
        expect(reader.page.get_by_role("heading", name="Everything is deleted")).to_be_visible()
        check(1)
