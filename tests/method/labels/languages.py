"""Invented reviews in several languages, with known subjects. A model wrote the sentences."""

import random
from dataclasses import dataclass

from tests.builders import reviews


@dataclass(frozen=True)
class Wording:
    subjects: dict[str, list[str]]
    """Complaints and remarks about each subject, by a phrase that its theme should find."""
    praise: list[str]
    abuse: list[str]
    asides: list[str]
    not_subjects: list[str]


WORDINGS = {
    "spanish": Wording(
        {
            "los pedidos": [
                "El pedido llegó frío otra vez.",
                "No puedo cancelar mis pedidos.",
                "Hay un error en mi pedido.",
            ],
            "un repartidor": ["El repartidor no encuentra mi casa.", "Los repartidores siempre llaman después."],
            "mi tarjeta": ["No acepta mi tarjeta desde ayer.", "Después de guardar la tarjeta, desaparece."],
        },
        ["Excelente.", "Muy buena, gracias.", "Es una aplicación excelente.", "Me encanta Rapidito, muchas gracias."],
        ["Pésimo.", "Es una basura.", "Basura, no la recomiendo."],
        ["Uso Rapidito todos los días.", "Ahora hay que esperar mucho.", "Después de todo no está mal."],
        ["rapidito", "excelente", "gracias", "después", "hay", "basura", "buena"],
    ),
    "turkish": Wording(
        {
            "siparişlerim": [
                "Dün sipariş verdim ama hala gelmedi.",
                "Bu siparişi neden iptal ettiniz?",
                "Her sipariş çok geç geliyor.",
            ],
            "kuryeler": [
                "Bu sefer kurye adresi yine bulamadı.",
                "Bir saat kuryeyi kapıda bekledim.",
                "Gelen kurye hiç haber vermedi.",
            ],
            "ödemeyi": ["Kartla ödeme bir türlü olmuyor.", "Sonra ödeme iki kez alındı."],
        },
        ["Çok güzel.", "Harika, teşekkürler.", "Güzel bir uygulama.", "Ben Hızlıca ile çok mutluyum, teşekkürler."],
        ["Berbat.", "Rezalet, tavsiye etmem."],
        ["Her gün Hızlıca kullanıyorum.", "Bir şey daha var.", "Daha sonra yine bakarım."],
        ["hızlıca", "güzel", "teşekkürler", "sonra", "var", "berbat", "harika"],
    ),
    "indonesian": Wording(
        {
            "pesanan": ["Kenapa pesanan saya belum datang juga?", "Sudah lama pesanan tidak bisa dibatalkan."],
            "kurirnya": ["Tadi kurir tidak tahu alamat saya.", "Saya sudah tunggu kurir dari pagi."],
            "saldo": ["Kenapa saldo saya tidak masuk juga?", "Setelah itu saldo saya jadi hilang."],
        },
        ["Mantap.", "Bagus, terima kasih.", "Aplikasi yang sangat bagus.", "Saya suka Cepatin, mantap sekali."],
        ["Jelek.", "Parah, jelek sekali."],
        ["Saya pakai Cepatin setiap hari.", "Ada yang bisa bantu saya?", "Setelah itu tidak ada lagi."],
        ["cepatin", "bagus", "mantap", "terima kasih", "setelah", "ada", "jelek"],
    ),
    "japanese": Wording(
        {
            "広告が": ["広告が多すぎて困ります。", "毎回広告を見るのがつらいです。"],
            "字幕を": ["字幕がずれることがあります。", "もっと字幕を大きくしてほしいです。"],
            "ログインが": ["ログインができなくなりました。", "何度もログインを求められます。"],
        },
        ["最高。", "最高です。ありがとうございます。", "とても便利なアプリです。"],
        ["最悪。", "ゴミ。"],
        ["いつも使っています。", "そのあとはわかりません。", "よろしくお願いします。"],
        ["最高", "最悪", "ありがとう", "アプリ", "便利", "お願い", "ゴミ"],
    ),
    "korean": Wording(
        {
            "광고는": ["광고가 너무 길어요.", "광고를 좀 줄여 주세요."],
            "자막도": ["자막이 자꾸 밀려요.", "자막을 키워 주세요."],
            "결제는": ["결제가 안 돼요.", "결제를 두 번 했어요."],
        },
        ["최고.", "정말 좋아요, 감사합니다.", "어플이 너무 좋아요."],
        ["최악.", "쓰레기."],
        ["그리고 매일 봐요.", "생각이 좀 달라요.", "그냥 그래요."],
        ["최고", "좋아요", "감사합니다", "어플", "그리고", "생각", "쓰레기"],
    ),
}


def reviews_in(*languages, size=600):
    rng, groups = random.Random(0), []
    for _ in range(size):
        wording = WORDINGS[rng.choice(languages)]
        aside = rng.choice([*wording.asides, "", ""])
        if rng.random() < 0.45:
            rating, sentences = 5, [rng.choice(wording.praise), aside]
        else:
            remarks = rng.choice(list(wording.subjects.values()))
            rating, sentences = rng.choice([1, 2, 3, 4]), [rng.choice(remarks), aside]
            sentences += [rng.choice(wording.abuse)] * (rating == 1)
        groups.append((1, rng.randint(190, 500), rating, " ".join(sentences).strip()))
    return reviews(*groups, (1, 0, 5, "ok"))
