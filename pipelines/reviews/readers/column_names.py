"""What a column's name says that it holds, in the languages that exports come in.

A name is read word by word, so `reviewDate`, `Rezensionsdatum` and `レビュー日時` need no entries of their own.
"""

import enum
import functools
import re
import unicodedata
from typing import NamedTuple

REQUIRED = ("created_at", "rating")

_WORDS = {
    # Words for a field, in the order in which they win: a `rating_date` is a date.
    "edited_at": "update updated edit edited modified modification changed geändert änderung aktualisiert "
    "aktualisierung modifié actualizado editado 수정 更新 修改 編集",
    "created_at": "date datetime timestamp time ts at day datum zeit zeitpunkt zeitstempel fecha data tanggal waktu "
    "tarih tarihi tarihler дата время 날짜 일자 일시 일 시간 日期 时间 時間 日付 日時 日 年月日",
    "review_id": "id uuid guid",
    "title": "title headline header subject heading summary titel überschrift betreff titre título titolo judul "
    "başlık заголовок 제목 标题 標題 タイトル 件名 헤드라인 한줄평",
    "text_part": "pro pros con cons liked disliked dislike positive positives negative negatives advantages "
    "disadvantages vorteile nachteile contra avantages inconvénients ventajas desventajas contras достоинства "
    "недостатки плюсы минусы 장점 단점 优点 缺点 優點 缺點 良い点 悪い点 良かった点 気になる点 メリット デメリット "
    "like likes dislikes love hate good bad strengths weaknesses gut schlecht 最满意 最不满意",
    "text": "text body content description message snippet info inhalt texte contenu texto contenido testo isi текст "
    "내용 본문 内容 內容 正文 本文",
    "rating": "rating ratings stars star score rate overall grade nps votedup recommended recommendation bewertung "
    "gesamt stern sterne étoiles note nota estrellas estrelas stelle sterren puntuación calificación valoración "
    "avaliação voto valutazione beoordeling ocena bintang yıldız puan nilai skor оценка рейтинг recommandé "
    "recomendación 별점 평점 점수 评分 評分 星级 星級 星 打分 评价 評價 評価 点数 満足度 wertung punktzahl 총점 星等 "
    "评级 評点 星の数 星数",
    # Those of the words above that can mean little else.
    "specific": "rating ratings stars star stern sterne étoiles estrellas estrelas stelle sterren bintang yıldız 별점 "
    "평점 评分 評分 星级 星級 星 title headline titel titre título titolo judul başlık заголовок 제목 标题 標題 "
    "タイトル",
    # Words that tie a field to the review. Alone, they name its text.
    "review": "review reviews reviewed comment comments feedback recommendation rezension kommentar bewertung avis "
    "commentaire reseña comentario opinión recensione commento recensie opinia komentar ulasan yorum yorumlar отзыв "
    "отзыва 리뷰 후기 댓글 评论 評論 评价 評價 点评 レビュー 口コミ クチコミ コメント 感想 評価",
    # Words for writing a review, and for making it or its row. Alone, they name the date.
    "written": "published publish publication posted post submitted submit submission written veröffentlicht "
    "veröffentlichung verfasst publié publicado publicación 작성 投稿 发布 發布 发表 發表 提交 abgegeben 게시",
    "created": "created create creation added erstellt erstellung création 등록 作成 登録 创建",
    # Words for someone or something else that a column may be about. `other` is never a field.
    "person": "user author reviewer customer consumer member profile account nickname nick by verfasser autor "
    "benutzer nutzer kunden auteur usuario автор 작성자 닉네임 사용자 者 投稿者 ユーザー 用户 用戶 作者 昵称 username",
    "place": "place placeid product business hotel restaurant shop listing location venue branch item app game asin "
    "address produkt filiale standort 상품 매장 店舗 商品 门店 company 가게 店 店铺",
    "event": "experience experienced visit visited travel stay order purchase birth joined since read started kauf "
    "besuch bestell 방문 구매 주문 訪問 購入 注文 购买 下单",
    "other": "reply replied replies response responded owner developer answer antwort réponse respuesta 답글 답변 "
    "返信 回复 translated translation average avg mean total count sentiment predicted helpful votes scraped scrape "
    "scraping crawled crawl fetched fetch loaded load inserted insert imported import collected retrieved exported "
    "export synced email mail url link image photo device 取得 采集 抓取 수집 words keywords tags label preview job "
    "数 入库 爬取",
    # Words that are only signs of what a table is.
    "name": "name username nickname nick author reviewer user verfasser autor 작성자 닉네임 投稿者 昵称 名",
    "avatar": "avatar thumbnail",
    "app": "app version package",
    "maps": "owner guide",
    "clock": "uhrzeit heure hora ora hour jam saat 시각 時刻 时刻",
    # Words that say nothing.
    "filler": "of the on last latest iso utc gmt unix epoch ms value source am zuletzt letzte anzahl s de du la da の "
    "最終 总 総合 your out number full details 段階 점 만점",
}
_WHOLE_NAMES = {
    # For the other fields: names that can mean little else, then names that often do mean it.
    "platform": ("plattform plateforme plataforma", "store app_store source os market"),
    "app_version": (
        "app_version_name review_created_version version_name",
        "version versão 버전 版本 バージョン",
    ),
    "country": (
        "country_code territory storefront consumer_country_code author_country_code reviewer_country",
        "land pays país paese negara страна 국가",
    ),
    "language": (
        "review_language reviewer_language language_code",
        "lang locale sprache langue idioma",
    ),
    "app": ("app_id package_name package bundle_id application_id track_id company_domain", ""),
    "app_name": ("app application app_title company_name", ""),
}
FIELDS = ("review_id", "created_at", "rating", "title", "text", "edited_at", *_WHOLE_NAMES)
_FIELD_WORDS = ("edited_at", "created_at", "review_id", "title", "text_part", "text", "rating")
_IMPLIED_FIELDS = {
    "written": "created_at",
    "created": "created_at",
    "rating": "rating",
    "review": "text",
}
_WRAPPERS = {"attributes", "data", "node", "fields", "review", "_source", "dates"}
_LEAVES = {"label", "value", "$date", "$oid", "seconds"}
_LONGEST_NAME = 80


class Match(enum.IntEnum):
    """How surely a name means its field, from the surest down."""

    OWN_NAME = 0  # rating
    OF_THE_REVIEW = 1  # review_score
    SPECIFIC = 2  # stars
    COMMON = 3  # score
    PARTLY_KNOWN = 4  # food_score
    UNKNOWN = 5


class ColumnMeaning(NamedTuple):
    field: str | None
    match: Match


def _unwrapped(name: str) -> str:
    *parents, leaf = name.split(".")
    path = [part for part in parents if part not in _WRAPPERS] + [leaf] * (
        not parents or leaf not in _LEAVES
    )
    return " ".join(path or parents)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold())


@functools.lru_cache(maxsize=10_000)
def key(name: str) -> str:
    """A column's name without its case, accents, punctuation, JSON wrapping or a closing UTC."""
    return re.sub(r"(?<=.)(utc|gmt)$", "", _letters(_unwrapped(name)))


def says_utc(name: str) -> bool:
    return bool(re.search(r"(utc|gmt)\W*$", name, re.IGNORECASE))


_VOCABULARY = {kind: {_letters(word) for word in words.split()} for kind, words in _WORDS.items()}
_MEANINGFUL = set().union(
    *(_VOCABULARY[kind] for kind in (*_FIELD_WORDS, *_IMPLIED_FIELDS, "person", "place"))
)
_KNOWN_WORD = re.compile(
    "|".join(sorted(set().union(*_VOCABULARY.values()), key=len, reverse=True))
)
_MEANINGS = {
    key(field): ColumnMeaning(field, Match.OWN_NAME) for field in FIELDS if field != "app"
} | {
    key(name): ColumnMeaning(field, match)
    for field, lists in _WHOLE_NAMES.items()
    for match, names in zip((Match.SPECIFIC, Match.COMMON), lists, strict=True)
    for name in names.split()
}


def _words(name: str) -> list[str]:
    """The name's words in order, with compounds taken apart and without those that say nothing."""
    words = _KNOWN_WORD.findall(key(name))
    if "".join(words) != key(name):
        words = []
        for word in map(_letters, re.split(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])", _unwrapped(name))):
            parts = _KNOWN_WORD.findall(word)
            if (
                "".join(parts) != word
            ):  # Only in a script without spaces is a known part of an unknown word a word.
                parts = [
                    word,
                    *(part for part in parts if unicodedata.east_asian_width(part[0]) == "W"),
                ]
            words += parts
    return [word for word in words if word and word not in _VOCABULARY["filler"]]


@functools.lru_cache(maxsize=10_000)
def subject(name: str) -> str | None:
    """What a name is about: `review` for product_review_id, `person` for review_author, `place`, `other` or None."""
    words = _words(name[:_LONGEST_NAME])
    names_something = words and words[-1] in ("name", "avatar")
    if names_something or not _VOCABULARY["other"].isdisjoint(words):
        return "other"
    kinds = [
        kind
        for word in words
        for kind in ("review", "person", "place", "event")
        if word in _VOCABULARY[kind]
    ]
    return kinds[-1] if kinds else None


def speaks_of(name: str, kind: str) -> bool:
    """Whether a name has a word of some kind, such as `person` or `place`."""
    return not _VOCABULARY[kind].isdisjoint(_words(name[:_LONGEST_NAME]))


@functools.lru_cache(maxsize=10_000)
def meaning(name: str) -> ColumnMeaning:
    """The field that a column's name stands for, if any, and how surely."""
    if key(name) in _MEANINGS:
        return _MEANINGS[key(name)]
    words, about = set(_words(name[:_LONGEST_NAME])), subject(name)
    # "Bewertung" is a rating when it stands alone, and only says "review" in "Bewertungstext".
    fields = [
        field for field in _FIELD_WORDS if (words - _VOCABULARY["review"]) & _VOCABULARY[field]
    ]
    implied = [field for kind, field in _IMPLIED_FIELDS.items() if words & _VOCABULARY[kind]]
    field = next(iter(fields + implied), None)
    someone_elses = about not in (None, "review")
    may_be_the_reviews = field in ("rating", "text_part") or (
        field == "text" and (fields or about != "person")
    )
    if field is None or about == "other" or (someone_elses and not may_be_the_reviews):
        return ColumnMeaning(None, Match.UNKNOWN)
    two_fields = len(fields) > 1 and field not in ("edited_at", "text_part")
    reviewers_rating = about == "person" and field == "rating"
    if two_fields or (someone_elses and not reviewers_rating) or not words <= _MEANINGFUL:
        return ColumnMeaning(field, Match.PARTLY_KNOWN)
    if about == "review" and len(words) > 1:
        return ColumnMeaning(field, Match.OF_THE_REVIEW)
    specific = words & (
        _VOCABULARY["written"] | _VOCABULARY["created"]
        if field == "created_at"
        else _VOCABULARY["specific"]
    )
    return ColumnMeaning(field, Match.SPECIFIC if specific else Match.COMMON)
