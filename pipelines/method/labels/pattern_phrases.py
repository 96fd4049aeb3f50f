"""Writing out the phrases that a topic's regular expression looks for, without any review."""

import itertools
import re
from collections.abc import Iterator

END = "\0"
"""Stands for a word boundary. A phrase that does not end in one may be the start of a word."""

_MOST_PHRASES = 400
_TOKEN = re.compile(
    r"""
      (?P<boundary> \(\?-u:\\b\) | \\[b<>Az] | [$^] )
    | (?P<flags> \(\?[a-zA-Z-]+\) )
    | (?P<open> \( (?: \?[a-zA-Z-]*: | \?P?<\w+> )? )
    | (?P<close> \) )
    | (?P<bar> \| )
    | (?P<optional> (?: [?*] | \{0(?:,\d*)?\} ) \?? )
    | (?P<repeated> (?: \+ | \{\d+(?:,\d*)?\} ) \?? )
    | (?P<wildcard> \. | \\[pP](?:\{[^}]*\}|\w) | \\[a-zA-Z]
                  | \[\^(?:\\.|[^]])*\] | \[[^]]*\w-\w[^]]*\] )
    | \[ \\? (?P<first_of_class> . ) (?:\\.|[^]])* \]
    | \\? (?P<literal> . )
    """,
    re.VERBOSE | re.DOTALL,
)


def phrases_of(pattern: str) -> list[str]:
    """Lower-case examples of what the pattern matches. A wildcard is written as a space."""
    expansions = _alternatives(_TOKEN.finditer(pattern))
    tidied = (" ".join(each.lower().lstrip(f"{END} ").split()) for each in expansions)
    return list(dict.fromkeys(phrase for phrase in tidied if phrase.strip(END)))


def _alternatives(tokens: Iterator[re.Match[str]]) -> list[str]:
    """Expand the tokens as far as the end of their group."""
    branches: list[list[list[str]]] = [[]]
    for token in tokens:
        parts = branches[-1]
        match token.lastgroup:
            case "close":
                break
            case "bar":
                branches.append([])
            case "open":
                parts.append(_alternatives(tokens))
            case "optional" if parts:
                parts[-1] = [*parts[-1], ""]
            case "boundary":
                parts.append([END])
            case "wildcard":
                parts.append([" "])
            case "literal" | "first_of_class":
                parts.append([token[token.lastgroup]])
    # Take from each branch in turn, so that one with many forms cannot crowd out the others.
    forms = [map("".join, itertools.product(*parts)) for parts in branches]
    in_turn = itertools.chain.from_iterable(itertools.zip_longest(*forms))
    return list(itertools.islice((form for form in in_turn if form is not None), _MOST_PHRASES))
