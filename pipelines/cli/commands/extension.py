"""`hindcast extension`: build the browser extension for a reading study."""

import json
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, note, say
from pipelines.errors import InputError


@click.command(short_help="Build the browser extension for a reading study.")
@click.argument("file", required=False, type=options.PATH, metavar="[STUDY.toml]")
@click.option("--sample", is_flag=True, help="Use a sample study, with one short story.")
@click.option(
    "--out",
    type=options.PATH,
    metavar="FOLDER",
    help="A new folder, or this study's last build.  [default: extension-ID, by its id]",
)
@options.as_json
def extension(file: Path | None, sample: bool, out: Path | None, as_json: bool) -> None:
    """Check a study's file, and build a browser extension with its stories inside.

    Volunteers read in the extension, and export their own logs. `hindcast audit simulator FOLDER`
    scores a simulator on a folder of those.
    """
    if sample == bool(file):
        raise InputError("Give either a study's file, or --sample.")
    # These are slow to import.
    from pipelines.audits.reading_study.building import SAMPLE, build_extension
    from pipelines.audits.reading_study.study_file import read_study
    from pipelines.publishing.wording import counted

    study = read_study(file or SAMPLE)
    out = out or Path(f"extension-{study.id}")
    build_extension(study, out)
    chapters = [chapter for story in study.stories for chapter in story.chapters]
    counts = {
        "stories": len(study.stories),
        "chapters": len(chapters),
        "choices": sum(bool(chapter.choices) for chapter in chapters),
    }
    if as_json:
        emit_json(json.dumps({"folder": str(out.absolute()), **counts}))
        return
    stories = "1 story" if counts["stories"] == 1 else f"{counts['stories']:,} stories"
    say(
        f"Built “{study.title}”: {stories}, {counted(counts['chapters'], 'chapter')} and "
        f"{counted(counts['choices'], 'choice')}."
    )
    say("To try it, open chrome://extensions, turn on Developer mode, and Load unpacked from:")
    say(str(out.absolute()), wrap=False)
    if sample:
        note(f"For a study of your own, start from a copy of {SAMPLE}")
