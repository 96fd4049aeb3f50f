"""A group of commands whose help lists them under headings."""

from collections.abc import Mapping, Sequence
from typing import Any

import click


class SectionedGroup(click.Group):
    """Takes its commands by heading, and lists them in the order given."""

    def __init__(self, sections: Mapping[str, Sequence[click.Command]], **settings: Any) -> None:
        commands = [command for section in sections.values() for command in section]
        super().__init__(commands=commands, **settings)
        self.sections = sections

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(len(name) for name in self.commands)  # So that all the sections line up.
        for heading, commands in self.sections.items():
            rows = [
                (str(command.name).ljust(width), command.get_short_help_str())
                for command in commands
            ]
            with formatter.section(heading):
                formatter.write_dl(rows)
