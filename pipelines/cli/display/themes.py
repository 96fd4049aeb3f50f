"""Showing an audience's themes, or what an edit would do to them."""

from pipelines.cli.display.terminal import emit_json, note, say, say_indented
from pipelines.publishing.change_wording import share_trend
from pipelines.publishing.wording import counted, percent
from pipelines.workflows.themes import ThemeListing, ThemeSummary

_SOURCES = {"builtin": "built in", "configured": "yours", "discovered": "discovered"}


def show_themes(listing: ThemeListing, *, as_json: bool) -> None:
    if as_json:
        emit_json(listing.model_dump_json())
        return
    what = "The edit changes" if listing.settings else "There are"
    themes = counted(len(listing.themes), "theme")
    say(f"{listing.audience}, {listing.reviews:,} reviews up to {listing.as_of}", "bold")
    say(f"{what} {themes}, model-labelled. A trend is the test window against the one before.")
    for theme in listing.themes:
        say()
        _show_theme(theme)
    if listing.removed:
        say()
        say(f"No longer there: {', '.join(listing.removed)}.", "bold")
    if listing.settings is None:
        note("To correct them, preview an edit with --rename, --merge, --drop or --add.")
        return
    say()
    say(
        "Nothing is saved. To keep the edit, set this in hindcast.toml, and run `hindcast refresh`:"
    )
    for line in listing.settings.splitlines():
        say(line, wrap=False)


def _show_theme(theme: ThemeSummary) -> None:
    say(f"{theme.name} ({_SOURCES[theme.source]})", "bold")
    if theme.share is None or theme.mean_rating is None:
        say_indented("No review mentions it.")
        return
    size = f"{counted(theme.reviews, 'review')} ({percent(theme.share)})"
    say_indented(f"{size}, rating {theme.mean_rating:.1f}. {share_trend(theme.trend)}")
    say_indented("Matches " + ", ".join(f"{word} {n:,}" for word, n in theme.words.items()))
    for quote in theme.quotes:
        say_indented(f"{quote.rating}★ {quote.text}", "dim")
