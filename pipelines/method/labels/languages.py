"""The stop words, determiners and vague nouns that topic discovery uses for each language."""

from dataclasses import dataclass

import polars as pl
from bm25s import stopwords


@dataclass(frozen=True)
class Language:
    name: str
    stopwords: frozenset[str]
    determiners: frozenset[str]
    """Words that come before a noun, such as "the" and "my"."""
    vague: frozenset[str]
    """Nouns that any review of any app might use, and that name no subject."""


def _language(
    name: str, common: tuple[str, ...], determiners: str = "", vague: str = "", more: str = ""
) -> Language:
    return Language(
        name,
        frozenset(common) | frozenset(more.split()),
        frozenset(determiners.split()),
        frozenset(vague.split()) | {"app", "apps", "application"},
    )


ENGLISH = _language(
    "English",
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
        "future game-changer go guy help hour idea information issue job kind last life little lot "
        "matter mind minute moment money month morning name need next night nothing number one "
        "option others part past people person phone place point problem process product question "
        "rating reason rest result review right second service situation something sort star start "
        "stuff system thing thank thought time today ton top try type use user version way week "
        "while whole word work world year"
    ),
)
KOREAN = _language(
    "Korean",
    stopwords.STOPWORDS_KOREAN,
    vague="경우 기능 기분 느낌 리뷰 마음 문제 별점 부분 사람 사용 생각 서비스 어플 이용 이유 "
    "정도 종류 하루 뭔가 단점 장점",
)
LANGUAGES = (
    ENGLISH,
    KOREAN,
    _language(
        "German",
        stopwords.STOPWORDS_GERMAN,
        "der die das den dem ein eine einen mein meine",
        "zeit sterne",
    ),
    _language(
        "French",
        stopwords.STOPWORDS_FRENCH,
        "le la les un une des mon ma mes",
        "appli fois temps jour étoiles",
    ),
    _language(
        "Spanish",
        stopwords.STOPWORDS_SPANISH,
        "el la los las un una mi mis",
        "aplicación vez tiempo día",
    ),
    _language(
        "Portuguese",
        stopwords.STOPWORDS_PORTUGUESE,
        "o a os as um uma meu minha",
        "aplicativo vez tempo dia",
    ),
    _language(
        "Italian",
        stopwords.STOPWORDS_ITALIAN,
        "il lo la i gli le un una mio mia",
        "applicazione volta tempo",
    ),
    _language("Dutch", stopwords.STOPWORDS_DUTCH, "de het een mijn", "keer tijd dag sterren"),
    _language("Russian", stopwords.STOPWORDS_RUSSIAN, vague="приложение приложения очень"),
    _language("Turkish", stopwords.STOPWORDS_TURKISH, vague="uygulama uygulamayı"),
    _language("Chinese", stopwords.STOPWORDS_CHINESE),
)
UNKNOWN = _language("unknown", ())

_MIN_STOPWORD_SHARE = 0.03


def main_language(counts: pl.DataFrame) -> Language:
    """The language whose stop words are commonest, given each `word` and its `count`."""
    word, count = counts["word"], counts["count"]
    hits = [count.filter(word.is_in(language.stopwords)).sum() for language in LANGUAGES]
    if max(hits) <= _MIN_STOPWORD_SHARE * int(count.sum()):
        return UNKNOWN
    return LANGUAGES[hits.index(max(hits))]
