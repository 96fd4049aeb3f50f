"""The words that are recognised in column names, in the languages that exports come in.

Each string is a list of words separated by spaces. Case and accents do not matter, and
`column_names.py` takes compounds apart, so `Rezensionsdatum` needs only `rezension` and `datum`.
"""

WORDS_BY_KIND = {
    # Words that name a field. `text_part` is a column of pros or cons.
    "edited_at": (
        "update updated edit edited modified modification changed geändert änderung aktualisiert "
        "aktualisierung modifié actualizado editado 수정 更新 修改 編集"
    ),
    "created_at": (
        "date datetime timestamp time ts at day datum zeit zeitpunkt zeitstempel fecha data "
        "tanggal waktu tarih tarihi tarihler дата время 날짜 일자 일시 일 시간 日期 时间 時間 日付 "
        "日時 日 年月日"
    ),
    "review_id": "id uuid guid",
    "title": (
        "title headline header subject heading summary titel überschrift betreff titre título "
        "titolo judul başlık заголовок 제목 标题 標題 タイトル 件名 헤드라인 한줄평"
    ),
    "text_part": (
        "pro pros con cons liked disliked dislike positive positives negative negatives advantages "
        "disadvantages vorteile nachteile contra avantages inconvénients ventajas desventajas "
        "contras достоинства недостатки плюсы минусы 장점 단점 优点 缺点 優點 缺點 良い点 悪い点 "
        "良かった点 気になる点 メリット デメリット like likes dislikes love hate good bad "
        "strengths weaknesses gut schlecht 最满意 最不满意"
    ),
    "text": (
        "text body content description message snippet info inhalt texte contenu texto contenido "
        "testo isi текст 내용 본문 内容 內容 正文 本文"
    ),
    "rating": (
        "rating ratings stars star score rate overall grade nps votedup recommended recommendation "
        "bewertung gesamt stern sterne étoiles note nota estrellas estrelas stelle sterren "
        "puntuación calificación valoración avaliação voto valutazione beoordeling ocena bintang "
        "yıldız puan nilai skor оценка рейтинг recommandé recomendación 별점 평점 점수 评分 評分 "
        "星级 星級 星 打分 评价 評價 評価 点数 満足度 wertung punktzahl 총점 星等 评级 評点 星の数 "
        "星数"
    ),
    # The words for a rating or a title that can mean little else.
    "specific": (
        "rating ratings stars star stern sterne étoiles estrellas estrelas stelle sterren bintang "
        "yıldız 별점 평점 评分 評分 星级 星級 星 title headline titel titre título titolo judul "
        "başlık заголовок 제목 标题 標題 タイトル"
    ),
    # Words that tie a field to the review, as in `review_date`. Alone, they name the text.
    "review": (
        "review reviews reviewed comment comments feedback recommendation rezension kommentar "
        "bewertung avis commentaire reseña comentario opinión recensione commento recensie opinia "
        "komentar ulasan yorum yorumlar отзыв отзыва 리뷰 후기 댓글 评论 評論 评价 評價 点评 "
        "レビュー 口コミ クチコミ コメント 感想 評価"
    ),
    # Words for writing a review, and for creating it or its row. Alone, they name the date.
    "written": (
        "published publish publication posted post submitted submit submission written "
        "veröffentlicht veröffentlichung verfasst publié publicado publicación 작성 投稿 发布 發布 "
        "发表 發表 提交 abgegeben 게시"
    ),
    "created": "created create creation added erstellt erstellung création 등록 作成 登録 创建",
    # Words for something else that a column may be about. An `other` column is never a field.
    "person": (
        "user author reviewer customer consumer member profile account nickname nick by verfasser "
        "autor benutzer nutzer kunden auteur usuario автор 작성자 닉네임 사용자 者 投稿者 ユーザー "
        "用户 用戶 作者 昵称 username"
    ),
    "place": (
        "place placeid product business hotel restaurant shop listing location venue branch item "
        "app game asin address produkt filiale standort 상품 매장 店舗 商品 门店 company 가게 店 "
        "店铺"
    ),
    "event": (
        "experience experienced visit visited travel stay order purchase birth joined since read "
        "started kauf besuch bestell 방문 구매 주문 訪問 購入 注文 购买 下单"
    ),
    "other": (
        "reply replied replies response responded owner developer answer antwort réponse respuesta "
        "답글 답변 返信 回复 translated translation average avg mean total count sentiment "
        "predicted helpful votes scraped scrape scraping crawled crawl fetched fetch loaded load "
        "inserted insert imported import collected retrieved exported export synced email mail url "
        "link image photo device 取得 采集 抓取 수집 words keywords tags label preview job 数 入库 "
        "爬取"
    ),
    # Words that are only clues to what kind of table this is.
    "name": (
        "name username nickname nick author reviewer user verfasser autor 작성자 닉네임 投稿者 "
        "昵称 名"
    ),
    "avatar": "avatar thumbnail",
    "app": "app version package",
    "maps": "owner guide",
    "clock": "uhrzeit heure hora ora hour jam saat 시각 時刻 时刻",
    # Words that are ignored.
    "filler": (
        "of the on last latest iso utc gmt unix epoch ms value source am zuletzt letzte anzahl s "
        "de du la da の 最終 总 総合 your out number full details 段階 점 만점"
    ),
}

# The remaining fields are recognised only by whole names, and not word by word.
SPECIFIC_NAMES = {
    "platform": "plattform plateforme plataforma",
    "app_version": "app_version_name review_created_version version_name",
    "country": (
        "country_code territory storefront consumer_country_code "
        "author_country_code reviewer_country"
    ),
    "language": "review_language reviewer_language language_code",
    "app": "app_id package_name package bundle_id application_id track_id company_domain",
    "app_name": "app application app_title company_name",
}
"""Names that can mean little else."""

COMMON_NAMES = {
    "platform": "store app_store source os market",
    "app_version": "version versão 버전 版本 バージョン",
    "country": "land pays país paese negara страна 국가",
    "language": "lang locale sprache langue idioma",
}
"""Names that often mean the field, but may mean something else."""
