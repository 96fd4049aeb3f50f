"""The site in real Chromium."""

import contextlib
import datetime as dt
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from pipelines.audits.simulators.sample_readers import sample_readers
from pipelines.cli.main import main
from pipelines.config.home import Home
from pipelines.scoring.archive import store_outcome
from pipelines.store.files import digest
from pipelines.store.store import Store
from tests.browser import chromium
from tests.builders import NOW, app_reviews, load, method, reviews, save
from tests.publishing.reading import SECRET, document, page_of, published, small_run, store_run
from tests.servers import TOKEN, serving_site

pytestmark = [pytest.mark.browser, pytest.mark.xdist_group("site")]

SCREENS = {"phone, dark": (390, "dark"), "desktop, light": (1280, "light")}
ROWS = "#question-list > tbody > tr:not([hidden])"


@pytest.fixture(scope="module")
def browser(homes):
    """After the homes, since Dagster cannot run inside Playwright's event loop without a warning."""
    with chromium() as started:
        yield started


def crowd(store):
    """Thirty audiences, each with a copy of one track record."""
    load(store, app_reviews(), "app-0")
    runs = [store_run(store, "app-0", age, warnings=["Reviews stop early."]) for age in (0, 90, 180)]
    for name in (f"app-{number}" for number in range(1, 30)):
        load(store, reviews((1, 1, 5, name)), name)
        for run in runs:
            copy = run.model_copy(update={"audience": name, "run_id": digest(name, run.run_id)})
            store_outcome(store.for_audience(name), copy, experiment=False)


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    root = tmp_path_factory.mktemp("homes")
    made = {name: Home(root / name) for name in ("pending", "single", "backtest", "crowded")}
    with contextlib.chdir(root):
        for name in ("single", "backtest"):
            load(Store(made[name].store), app_reviews())
            store_run(Store(made[name].store), occasion="night")
        store = Store(made["backtest"].store)
        for age in (90, 180):
            store_run(store, age=age)
        store_run(store, age=270, chosen=method(personas={"count": 3}))
        small_run(store, "small")
        crowd(Store(made["crowded"].store))
        judged = (
            "--corpus",
            save("id,text\n1,<b>sync</b> fails"),
            "--judgements",
            save("qid,query,docid,rel\nq,sync,1,1", "q.csv"),
        )
        readers = save([each.model_dump(mode="json") for each in sample_readers(6)], "readers.json")
        audits = (("retrieval",), ("retrieval", *judged), ("interventions",), ("simulator", readers))
        for command in (("frame", "snapshot", "b.zip"), *(("audit", *each) for each in audits)):
            assert main([*map(str, command), "--home", str(made["single"].root)]) == 0
    for home in made.values():
        published(home)
    return made


@contextlib.contextmanager
def tab(browser, screen="desktop, light", also_requests=None, **options):
    """It fails on a console error, or on a request for anything but a page and `also_requests`."""
    width, scheme = SCREENS[screen]
    with browser.new_context(viewport={"width": width, "height": 900}, color_scheme=scheme, **options) as context:
        page, faults = context.new_page(), []
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.resource_type == "document" or faults.append(request.url))
        yield page
    assert faults == ([also_requests] if also_requests else [])


def assert_usable(page):
    page.evaluate("document.querySelectorAll('section > details, tr:first-child details').forEach(d => d.open = true)")
    found = Axe().run(page).response["violations"]
    assert [(each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")] == []
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


@pytest.mark.parametrize("screen", SCREENS)
@pytest.mark.parametrize(
    ("state", "path", "words"),
    [
        ("pending", "index.html", "The verdict is pending."),
        ("single", "index.html", "pending, until there is a track record"),
        ("single", "latest/index.html", "The worst misses"),
        ("single", "simulators/index.html", "Simulators of individual users"),
        ("single", "methodology/index.html", "The smaller shares add up"),
        ("backtest", "index.html", "Over 4 windows of 2 audiences"),
        ("backtest", "audiences/app/index.html", "3 backtests and 1 live night"),
    ],
)
def test_a_page_opens_from_disk_and_is_accessible(browser, homes, screen, state, path, words):
    with tab(browser, screen) as page:
        page.goto((homes[state].site / "accuracy" / path).as_uri())
        expect(page.get_by_text(words)).to_be_visible()
        assert_usable(page)


def test_an_earlier_runs_page_has_its_styles_from_disk_and_is_accessible_when_served(browser, homes):
    home = homes["backtest"]
    oldest = document(home, "app.json")["history"][0]["run_id"]
    on_disk = (home.site / "accuracy").as_uri()
    with serving_site(home) as address:
        for root, screen in ((on_disk, "desktop, light"), *((f"{address}/accuracy", each) for each in SCREENS)):
            with tab(browser, screen, also_requests=f"{root}/style.css") as page:
                page.goto(f"{root}/runs/{oldest}.html")
                expect(page.locator("table.plain").first).to_have_css("border-collapse", "collapse")
                names = page.locator("table.plain tbody th").all()
                assert min(name.bounding_box()["width"] for name in names) > 200
                if root != on_disk:  # axe fetches the style sheet itself, which a file may not do.
                    assert_usable(page)


def test_without_javascript_a_miss_leads_to_its_counts(browser, homes):
    with tab(browser, java_script_enabled=False) as page:
        page.goto(page_of(homes["single"], "latest").as_uri())
        question = page.locator("section:has(#misses) h3 a").first
        wording = question.inner_text()
        question.click()
        expect(page.locator("tr:target b")).to_have_text(wording)
        page.locator("tr:target summary").click()
        expect(page.locator("tr:target").get_by_text("Held-out reviews")).to_be_visible()
        expect(page.locator("#question-controls")).to_be_hidden()


def test_the_chart_tells_nights_from_backtests_and_marks_a_new_method(browser, homes):
    with tab(browser) as page:
        page.goto(page_of(homes["backtest"], "audiences/app").as_uri())
        chart = page.locator("section .chart")
        marks = [chart.locator(part).count() for part in (".backtest circle", ".night circle", ".change")]
        line = page.locator(".overview path").get_attribute("d")
    assert (marks, line.count("M"), len(line.split())) == ([3, 1, 1], 1, 6)


@pytest.mark.parametrize("size", [(1280, 720), (390, 844)])
@pytest.mark.parametrize("state", ["pending", "single", "crowded"])
def test_the_first_screen_has_the_verdict_and_the_page_shows_800_words_at_most(browser, homes, state, size):
    with tab(browser) as page:
        page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
        page.goto(homes[state].front_page.as_uri())
        for part in ("h1", "h1 ~ .lede:not(.second)", ".lede.second", ".trust", ".overview", ".scores dl"):
            if (state, part) == ("pending", ".lede.second"):
                continue  # With no run there is one sentence for both verdicts.
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
        assert len(page.inner_text("body").split()) <= 800


@pytest.mark.parametrize("folder", [".", "audiences/app"])
def test_on_a_phone_whatever_is_not_inside_a_sentence_is_big_enough_to_tap(browser, homes, folder):
    with tab(browser, "phone, dark") as page:
        page.goto(page_of(homes["single"], folder).as_uri())
        sizes = page.locator("a:not(p a):visible, summary:visible, select, input").evaluate_all(
            "all => all.map(each => [each.textContent, each.offsetWidth, each.offsetHeight])"
        )
    assert (len(sizes) > 10, [size for size in sizes if min(size[1:]) < 44]) == (True, [])


def test_the_filters_offer_only_what_has_rows_ignore_quotation_marks_and_agree_with_the_rows_after_back(browser, homes):
    with serving_site(homes["backtest"]) as address, tab(browser) as page:
        page.goto(f"{address}/accuracy/audiences/small/index.html")
        for name in ("family", "kind"):
            control = page.locator(f"select[name={name}]")
            for position in reversed(range(control.locator("option").count())):
                control.select_option(index=position)
                assert page.locator(ROWS).count() > 0

        page.goto(f"{address}/accuracy/audiences/app/index.html")
        quoted = re.search("“(.+?)”", page.inner_text("#question-list"))[1]
        found = []
        for marks in ('""', "“”", "‘’"):
            page.get_by_label("Find").fill(marks[0] + quoted + marks[1])
            found.append(page.locator(ROWS).count())
        assert 0 < found[0] == found[1] == found[2] < page.locator("#question-list > tbody > tr").count()

        page.get_by_role("link", name="Methodology").click()
        page.go_back()
        expect(page.get_by_label("Find")).to_have_value(f"‘{quoted}’")
        expect(page.locator(ROWS)).to_have_count(found[0])


def test_questions_are_filtered_and_sorted(browser, homes):
    with serving_site(homes["single"]) as address, tab(browser) as page:
        run = page.request.get(f"{address}/accuracy/app.json").json()["run_url"]
        run = page.request.get(f"{address}/accuracy/{run}").json()
        questions, skipped = run["questions"], run["skipped"]
        page.goto(f"{address}/accuracy/audiences/app")

        def shown():
            return page.locator(ROWS).evaluate_all("rows => rows.map(row => row.dataset.id)")

        assert shown() == [each["id"] for each in questions + skipped]
        page.get_by_label("Order").select_option(label="Lowest score first")
        assert shown()[0] == min(questions, key=lambda each: each["ndam"]["audience"])["id"]
        page.get_by_label("Show").select_option("skipped")
        assert shown() == [each["id"] for each in skipped] != []
        page.get_by_role("link", name="Overall rating").click()
        assert shown() == ["rating"]
        page.locator("select[name=family]").select_option("")
        page.get_by_label("Find").fill("PLATFORM ios")
        assert shown() == ["platform:ios"]
        expect(page.locator("output")).to_have_text(f"1 of {len(questions + skipped)} shown")


@pytest.mark.parametrize(("days", "stale"), [(0, False), (30, True)])
def test_a_page_that_is_no_longer_published_turns_stale(browser, homes, days, stale):
    with tab(browser) as page:
        page.clock.set_fixed_time(NOW + dt.timedelta(days))
        page.goto(homes["single"].front_page.as_uri())
        expect(page.locator(".kicker").get_by_text("stale")).to_be_visible(visible=stale)


def test_signing_in_and_out(browser, home, store):
    save("[audiences.unreleased]\nprivate = true", home.settings)
    small_run(store, "unreleased")
    with serving_site(home) as address, tab(browser) as page:
        page.goto(f"{address}/app/accuracy/audiences/unreleased/index.html")
        assert_usable(page)
        page.get_by_label("Token").fill(TOKEN)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_text(SECRET).first).to_be_visible()
        page.get_by_role("link", name="Accuracy").click()
        expect(page.get_by_role("heading", name="Usage")).to_be_visible()
        assert_usable(page)
        page.get_by_role("button", name="Sign out").click()
        page.goto(f"{address}/app/accuracy")
        expect(page.get_by_label("Token")).to_be_visible()
