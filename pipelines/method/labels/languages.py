"""What discovery needs of a language and no library has: its determiners, and its vague nouns.

A language that is not listed here still works, from its stop words and frequencies alone.
"""

import functools
from dataclasses import dataclass

import polars as pl
from bm25s import stopwords

from pipelines.method.text.dictionaries import stop_words


@dataclass(frozen=True)
class Language:
    stopwords: frozenset[str]
    determiners: frozenset[str]
    """Words that come before a noun, such as "the" and "my"."""
    vague: frozenset[str]
    """Nouns that any review of anything might use, and that name no subject."""
    other_endings: tuple[str, ...]
    """In a language with no determiners, how the lemmas of verbs and adjectives end."""
    derived_noun: str | None = None
    """A pattern whose group is a noun that the dictionary would reduce to its verb."""

    @property
    def noun_markers(self) -> frozenset[str]:
        """The determiners and, in English, what comes before a noun that has none."""
        return self.determiners | _PREPOSITIONS if self is ENGLISH else self.determiners


def _language(
    common: tuple[str, ...] | frozenset[str],
    determiners: str = "",
    vague: str = "",
    more: str = "",
    other_endings: str = "",
    derived_noun: str | None = None,
) -> Language:
    return Language(
        frozenset(common) | frozenset(more.split()),
        frozenset(determiners.split()),
        frozenset(vague.split()) | {"app", "apps", "application"},
        tuple(other_endings.split()),
        derived_noun,
    )


# Where determiners show the nouns, the shorter lists of stop words are used, since the longer ones
# have such nouns as "order" and "cuenta".
ENGLISH = _language(
    stopwords.STOPWORDS_EN_PLUS,
    "the a an my your their our his her",
    more=(
        "i'm i've i'd i'll can't cannot cant dont doesnt didnt wont ive im that's there's they're "
        "they've we're would could also still even always never ever really every much many get "
        "got like since without yet already though"
    ),
    vague=(
        "ability age amount answer anything bit business case chance change choice company couple "
        "customer day deal developer difference end everything experience fact fan feature first "
        "future game-changer go guy help hour idea info information issue job kind last life "
        "little lot matter mind minute moment money month morning name need next night nothing "
        "number one option others part past people person phone place point problem process "
        "product question rating reason rest result review right second service situation "
        "something sort star start stuff system thing thank thought time today ton top try type "
        "use user version way week while whole word work world year"
    ),
)
KOREAN = _language(
    stopwords.STOPWORDS_KOREAN,
    vague="경우 기능 기분 느낌 리뷰 마음 문제 별점 부분 사람 사용 생각 서비스 어플 이용 이유 "
    "정도 종류 하루 뭔가 단점 장점",
)
_LISTED = {
    "en": ENGLISH,
    "ko": KOREAN,
    "de": _language(
        stopwords.STOPWORDS_GERMAN,
        "der die das den dem ein eine einen mein meine",
        "zeit stern problem",
    ),
    "fr": _language(
        stopwords.STOPWORDS_FRENCH,
        "le la les un une des du mon ma mes",
        "appli fois temps jour étoile problème",
    ),
    "es": _language(
        stopwords.STOPWORDS_SPANISH,
        "el la los las un una del al mi mis",
        "aplicación aplicacion vez tiempo día estrella problema experiencia verdad",
    ),
    "pt": _language(
        stopwords.STOPWORDS_PORTUGUESE,
        "o a os as um uma do da meu minha",
        "aplicativo vez tempo dia estrela problema",
    ),
    "it": _language(
        stopwords.STOPWORDS_ITALIAN,
        "il lo la i gli le un una mio mia",
        "applicazione volta tempo stella problema",
    ),
    "nl": _language(stopwords.STOPWORDS_DUTCH, "de het een mijn", "keer tijd dag ster probleem"),
    "tr": _language(stop_words("tr"), vague="uygulama yıldız sorun", other_endings="mek mak"),
    "id": _language(
        stop_words("id"),
        vague="aplikasi aplikasinya apk bintang",
        derived_noun=r"(\w{3,}[^k]an|(?:pe|ke)\w{3,}an)(?:nya|ku|mu)?",
    ),
    "ja": _language(stop_words("ja"), vague="アプリ 使用 利用 機能 評価"),
    "zh": _language(stop_words("zh"), vague="软件 应用"),
    "ru": _language(
        stop_words("ru"), vague="приложение звезда проблема", other_endings="ть ться ый ий ой"
    ),
    "pl": _language(stop_words("pl"), vague="aplikacja problem", other_endings="ć ny wy"),
}
_PREPOSITIONS = frozenset({"of", "for", "with", "on", "about", "no"})
_UNKNOWN = _language(())
_MIN_STOPWORD_SHARE = 0.03


@functools.cache
def language_of(code: str) -> Language:
    return _LISTED.get(code) or _language(stop_words(code))


def main_language(counts: pl.DataFrame) -> Language:
    """The listed language whose stop words are commonest, given each `word` and its `count`."""
    word, count = counts["word"], counts["count"]
    languages = list(_LISTED.values())
    hits = [count.filter(word.is_in(language.stopwords)).sum() for language in languages]
    if max(hits) <= _MIN_STOPWORD_SHARE * int(count.sum()):
        return _UNKNOWN
    return languages[hits.index(max(hits))]
