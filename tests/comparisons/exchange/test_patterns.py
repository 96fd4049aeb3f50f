"""A vendor who runs the functions in a pack's README finds the reviews that Hindcast does."""

import json
import shutil
import subprocess
from pathlib import Path

import polars as pl
import pytest

from pipelines.bundled import REPORTS
from pipelines.comparisons.exchange import patterns
from pipelines.comparisons.exchange.patterns import PatternError, matches, plain_text, translate_pattern
from pipelines.method.labels import builtin
from pipelines.method.labels.topics import Topic
from pipelines.reviews.selection import WORDS
from tests.builders import app_reviews, load, save

TEXTS = [
    *("ads", "ADS!", "loads", "adsé", "éads", "ads_", "ui가 불편", "새ui", "広告adsが多い", "𠮷ads", "😀ads😀"),
    *(
        "Problème",
        "PROBLÈME",
        "problèmeé",
        "un échec",
        "Réservation",
        "RÉSERVATIONS",
        "préréservation",
        "café",
        "cafés",
    ),
    *("İptal", "iptal", "IPTAL", "SIKINTI", "sıkıntı", "Οδός", "ΟΔΌΣ", "Цена", "бесценно", "광고가", "アプリ"),
    *("can😀t load", "no bugs", "No bugs, but it crashes", "add dark mode", "\u00a0Add it", "fine.\u3000Add a map"),
    *("US only", "about us", "v2", "v٢", "a\nb", "end\n", "a-b", "a]b", "a&b", "a b", "a\u00a0b", "aab", "#1", "{x}"),
]
TEXTS += ["ſlow", "\u212aelvin", "a\rb", "a\u2028b", "цены", "ログインできない"]
EXACT = [
    *(
        r"(?-u:\b)(?:ui|ads)(?-u:\b)",
        r"\b(?:réservation|réservations)\b",
        r"\bцен\w\b",
        "광고|アプリ",
        "ログイン",
        "οδός",
    ),
    *(r"[가-힣]+\s", r"[\uAC00-\uD7A3]{2}", "(?i)OnLy", "(?s)a.b", r"a\-b|\#1", r"a[\]\&\-]b", r"a[^\w\s]b", r"a\sb"),
    *(r"(?<x>a){2}(?P<y>b)", r"\{x}", r"[A-Z]\&", "😀ads", r"\Aads\z"),
]
NEAR = [r"\bads?\b", r"caf\w\b", r"\Bads", r"\<ads\>", r"é?\bads", "iptal", "sıkıntı", r"v\d", "a.b", "end$", "kelvin"]
UNSHARED = [
    *(r"\b{start}цен", r"\p{Hangul}+\s", r"[\p{L}--[a-z]]ads", r"\x{1F600}", "[😀-🙏]", "(?-i)US", "about (?-i:us)"),
    *("v[[:digit:]]", "(?m)^b$", "a[]&]b", "[^]a]", "a++ab", "a{ 2 }", "(?x) a b", "[a-z&&b]", r"é\b+", "^*a", "[Z-a]"),
]


def configured(rules):
    return [Topic(name=pattern, label="", pattern=pattern, source="configured") for pattern in rules]


def instructions(language):
    return (REPORTS / "pack.md").read_text(encoding="utf-8").partition(f"```{language}\n")[2].partition("```")[0]


def in_python(topics, reviews):
    names = {}
    exec(instructions("python"), names)
    return [[line for line, each in enumerate(reviews) if names["mentions"](topic, each, line)] for topic in topics]


def in_javascript(topics, reviews):
    node = shutil.which("node")
    if not node:
        pytest.skip("Node.js is not installed")
    script = """
        const [topics, reviews] = JSON.parse(require("fs").readFileSync(0, "utf8"));
        topics.forEach((topic) => new RegExp(topic.pattern));
        const lines = (topic) => [...reviews.keys()].filter((line) => mentions(topic, reviews[line], line));
        console.log(JSON.stringify(topics.map(lines)));
    """
    given = json.dumps([topics, reviews]).encode()
    return json.loads(subprocess.check_output([node, "-e", instructions("js") + script], input=given))


def packed(topic):
    return {
        "pattern": translate_pattern(topic.pattern),
        "unless": topic.unless and translate_pattern(topic.unless),
        "exceptions": [],
    }


REVIEWS = pl.DataFrame({"title": None, "text": TEXTS}, {"title": pl.String, "text": pl.String})


def in_hindcast(topics):
    texts = [plain_text(text) for text in REVIEWS.select(WORDS).to_series()]
    return [pl.Series(matches(each["pattern"], each["unless"], texts)).arg_true().to_list() for each in topics]


@pytest.mark.parametrize("vendor", [in_python, in_javascript])
@pytest.mark.filterwarnings("error")
def test_a_vendor_finds_the_texts_from_which_exceptions_are_worked_out(vendor):
    topics = list(map(packed, [*builtin.THEMES, *builtin.FEATURES, *configured(EXACT + NEAR)]))
    assert vendor(topics, REVIEWS.to_dicts()) == in_hindcast(topics)


def test_usual_patterns_need_no_exceptions_in_any_script():
    topics = configured(EXACT)
    ours = [REVIEWS.select(each.found_in(WORDS)).to_series().arg_true().to_list() for each in topics]
    assert in_hindcast(map(packed, topics)) == ours


def test_a_pattern_stays_readable():
    assert translate_pattern(builtin.any_of([r"ads?\b"])) == r"\b(?:ads?\b)"
    assert translate_pattern(r"\bOverdrafts?\b") == r"\boverdrafts?\b"


@pytest.mark.parametrize("pattern", UNSHARED)
def test_syntax_that_the_languages_do_not_share_is_not_translated(pattern):
    with pytest.raises(PatternError):
        translate_pattern(pattern)


@pytest.mark.parametrize("vendor", [in_python, in_javascript])
@pytest.mark.slow
def test_a_pack_gives_the_training_counts_whatever_its_patterns_miss(hindcast, home, store, monkeypatch, vendor):
    monkeypatch.setattr(patterns, "_SECONDS_PER_BATCH", 0.1)
    own = {"helpdesk": r"\bhelpdesk\b", "korean": "광고", "script": r"\p{Hangul}", "endless": r"(\w+\s?)+광고"}
    save("\n".join(["[themes.patterns]", *(f"{name} = '{each}'" for name, each in own.items())]), home.settings)
    endings = {0: " Ask helpdesk@example.com", 1: " 앱광고가", 2: f" {'a' * 60}!"}
    load(store, app_reviews().with_columns(text=pl.col("text") + (pl.int_range(pl.len()) % 3).replace_strict(endings)))
    hindcast("exchange", "export", "--out", "pack")
    pack = json.loads(Path("pack/pack.json").read_bytes())
    topics = pack["themes"] + pack["features"]
    found = vendor(topics, pl.read_ndjson("pack/reviews.jsonl").to_dicts())
    assert list(map(len, found)) == [topic["training_mentions"] for topic in topics]
    helpdesk, korean, script, endless = (next(each for each in topics if each["name"] == name) for name in own)
    assert (bool(helpdesk["exceptions"]), korean["exceptions"], korean["training_mentions"] > 0) == (True, [], True)
    assert (script["pattern"], r"\p{Hangul}" in script["no_pattern_reason"]) == (None, True)
    assert (endless["pattern"], "takes too long" in endless["no_pattern_reason"]) == (None, True)
