"""What people call each field, in the languages that exports come in."""

import functools
import re
import unicodedata

REQUIRED = ("created_at", "rating")

_SYNONYMS = {
    # For each field: its own name, then names that can mean little else, then names that often do mean it.
    "review_id": ("review_id", "id_review comment_id source_review_id recommendation_id", "id uuid guid"),
    "created_at": (
        "created_at",
        "review_date review_time review_datetime review_timestamp review_created review_created_at date_of_review "
        "reviewed_at created created_date created_on created_time creation_date date_created create_time published "
        "published_at published_date date_published publish_date posted posted_at posted_date date_posted post_date "
        "submitted submitted_at submission_date date_submitted bewertungsdatum fecha_de_reseña 작성일 작성일시 "
        "评论时间 投稿日",
        "date datetime timestamp time at day datum zeitpunkt fecha data tanggal waktu tarih tarihler "
        "дата 날짜 日期 时间 日付",
    ),
    "rating": (
        "rating",
        "stars star star_rating review_rating review_stars review_score user_rating rating_value ratings "
        "overall_rating sterne étoiles estrellas estrelas stelle sterren bintang yıldız 별점 평점 评分 评分星级 星级",
        "score rate overall grade nps voted_up recommended recommendation bewertung note nota puntuación calificación "
        "valoración avaliação voto valutazione beoordeling ocena puan nilai skor оценка рейтинг 評価 "
        "recommandé recomendación",
    ),
    "title": (
        "title",
        "review_title review_headline review_header headline titel titre título titolo judul başlık "
        "заголовок 제목 标题 タイトル",
        "subject heading summary betreff",
    ),
    "text": (
        "text",
        "review_text review_body review_content review_description review_comment comment_text user_review text_review "
        "bewertungstext rezension reseña ulasan 리뷰내용 评论内容",
        "review reviews body content comment comments feedback description message kommentar inhalt avis commentaire "
        "texte contenu comentario texto contenido opinión recensione commento testo recensie opinia komentar isi "
        "yorum yorumlar отзыв текст 리뷰 내용 评论 内容 レビュー 本文",
    ),
    "platform": ("platform", "plattform plateforme plataforma", "store app_store source os market"),
    "app_version": ("app_version", "app_version_name review_created_version version_name", "version versão 버전 版本"),
    "country": (
        "country",
        "country_code territory storefront consumer_country_code author_country_code reviewer_country",
        "land pays país paese negara страна 국가",
    ),
    "language": ("language", "review_language reviewer_language language_code", "lang locale sprache langue idioma"),
    "edited_at": ("edited_at", "", ""),
    "app": ("app_id", "package_name package bundle_id application_id track_id company_domain", ""),
    "app_name": ("app_name", "app application app_title company_name", ""),
}
_EDITED = re.compile(r"(review|last|latest|date|time|timestamp|of|zuletzt)*(update|edit|modif|geandert|aktualisiert)")
_WRAPPERS = {"attributes", "data", "node", "fields", "review", "_source", "dates"}
_LEAVES = {"label", "value", "$date", "$oid", "seconds"}


@functools.lru_cache(maxsize=10_000)
def key(name: str) -> str:
    """A column's name without its case, accents, punctuation, JSON wrapping or a closing UTC."""
    *parents, leaf = name.split(".")
    path = [part for part in parents if part not in _WRAPPERS] + [leaf] * (not parents or leaf not in _LEAVES)
    letters = re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", " ".join(path or parents)).casefold())
    return re.sub(r"(?<=.)(utc|gmt)$", "", letters)


def says_utc(name: str) -> bool:
    return bool(re.search(r"(utc|gmt)\W*$", name, re.IGNORECASE))


FIELDS = tuple(_SYNONYMS)
_MEANINGS = {
    key(name): (field, rank)
    for field, ranks in _SYNONYMS.items()
    for rank, names in enumerate(ranks)
    for name in names.split()
}


def meaning(name: str) -> tuple[str | None, int]:
    """The field that a name stands for, and how loosely: 0 is the field's own name and 2 a common word."""
    return _MEANINGS.get(key(name), ("edited_at", 2) if _EDITED.match(key(name)) else (None, 0))
