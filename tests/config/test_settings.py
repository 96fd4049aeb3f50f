import pytest

from pipelines.config.loading import load_settings
from pipelines.config.names import checked_audience, slugify
from pipelines.config.settings import Overrides, Settings
from pipelines.errors import InputError


def settings_from(text, home, tmp_path):
    (tmp_path / "other.toml").write_text(text, encoding="utf-8")
    return load_settings(home, tmp_path / "other.toml")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[holdout]\ntest_day = 3", "holdout.test_day is not a setting.*holdout.test_days"),
        ("test_days = 3", "nearest one, holdout.test_days"),
        ("[holdout]\ntest_days = 'many'", "holdout.test_days cannot be 'many'"),
        ("[questions]\nmin_answers = 29", "min_answers cannot be 29"),
        ("[questions]\nfamilies = ['ratings']", "families cannot be 'ratings'.*nearest is 'rating'"),
        ("[questions]\nfamilies = []", "at least 1"),
        ("[themes.patterns]\nads = '(?<!x)ad'", "themes.patterns.ads .*look-around"),
        ("[themes.patterns]\nads = 'ad|'", "stray"),
        ("[themes.patterns]\n'a:b' = 'ad'", "no colon"),
        ('[themes.patterns]\nads = "\\bads\\b"', "single quotes"),
        ("themes = 3", r"write it as \[themes\]"),
        ("[themes", "not valid TOML"),
        ("[nighty]\nlag_days = 1", "nearest one, nightly"),
        ("[nightly]\nlag = 1", "nearest one, nightly.lag_days"),
        ("[nightly]\nat = '3am'", "nightly.at cannot be '3am'"),
        ("[audiences.a]\nplatfrom = 'ios'", "audiences.a.platfrom is not a setting.*audiences.a.platform"),
        ("[audiences.a.themes]\npattern = {}", "nearest one, audiences.a.themes.patterns"),
        ("[audiences.a.holdout]\ntest_days = 3", "audiences.a.holdout is not a setting"),
        ("[audiences.A]\ntest_days = 3", "audiences.A cannot be 'A'.*slug"),
        ("[audiences.a]\napp = 'a'", "audiences.a.app must name an audience with reviews of its own"),
        ("[alerts]\nwebhook = 'hooks.example/secret'", "alerts.webhook is wrong: not an address [^/]*//"),
        ("[input]\nscale = '1-100'", "input.scale cannot be '1-100'.*0-10"),
        ("[input.map]\nbody = 'Text'", "input.map.body cannot be 'body'.*'text'"),
        ("[input.files.'*.csv']\ntimzone = 'UTC'", r"nearest one, input.files.\*.csv.timezone"),
        ("[sources]\napp = '1'", r"\[\[sources\]\]"),
        ("[[sources]]\naudience = 'a'\nstore = 'apple-feed'\napp = 1", "source 1: apple-feed needs a country"),
        ("[[sources]]\naudience = 'a'\nstore = 'google-play'\napp = '../x'", "package name"),
        ("[[sources]]\naudience = 'a'\nstore = 'google-play'\napp = 'a.b'\nkeyfile = 'k'", "sources.key_file"),
    ],
)
def test_a_wrong_setting_is_named(text, complaint, home, tmp_path):
    with pytest.raises(InputError, match=complaint):
        settings_from(text, home, tmp_path)


def test_the_file_given_to_config_replaces_the_homes(home, tmp_path):
    home.root.mkdir()
    home.settings.write_text("[holdout]\ntest_days = 60\n[personas]\ncount = 4")
    assert load_settings(home).holdout.test_days == 60
    chosen = settings_from("\ufeff[personas]\ncount = 5", home, tmp_path)
    assert (chosen.holdout.test_days, chosen.personas.count) == (90, 5)


def test_the_methods_digest_follows_meaning_and_not_spelling():
    def digest(**settings):
        return Settings.model_validate(settings).method().digest

    assert digest(themes={"patterns": {"a": "x", "b": "y"}}) == digest(themes={"patterns": {"b": "y", "a": "x"}})
    assert digest(report={"stale_after_days": 1}) == digest() == Settings().method(Overrides(test_days=90)).digest
    assert digest(themes={"patterns": {"a": "x"}}) != digest(themes={"patterns": {"a": "y"}})


@pytest.mark.parametrize("name", ["../calm", "a|b", "", "Calm", "calm\n", ".hidden", "x" * 65, "report"])
def test_a_name_that_is_no_slug_is_refused(name):
    with pytest.raises(InputError, match="--audience"):
        checked_audience(name)


def test_a_files_name_becomes_a_slug():
    assert slugify("Café Reviews (2025)") == "cafe-reviews-2025"
    assert [slugify(name) for name in ("라프텔", "微信 2025", "Яндекс", "calm レビュー")] == [
        "lapeutel",
        "weixin-2025",
        "yandeks",
        "calm",
    ]
