"""What `hindcast audit simulator` was asked for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pipelines.audits.simulators.audit import Kind
from pipelines.audits.simulators.invented import invented_readers
from pipelines.audits.simulators.log_file import Log, LogOptions, made_safe, moment, read_log
from pipelines.audits.simulators.replay import Study
from pipelines.errors import InputError
from pipelines.reviews.readers.sheets import Row


@dataclass(frozen=True, kw_only=True)
class SimulatorRequest:
    """Each field is the flag of that name."""

    log: str | None = None
    map: Mapping[str, str] | None = None
    consent: bool = False
    licence: str | None = None
    fast_swipe: float = LogOptions.fast_swipe
    continued_within: float = LogOptions.continued_within
    split: str | None = None
    simulator: str | None = None
    predictions: str | None = None
    name: str | None = None
    private: bool = False
    sample: bool = False
    canon: str | None = None
    passages: str | None = None
    audience: str | None = None
    model: str | None = None
    nli: str | None = None

    def __post_init__(self) -> None:
        events, texts = self.log or self.sample, self.canon or self.audience or self.sample
        for wrong, sentence in (
            (
                bool(self.canon) != bool(self.passages),
                "--canon and --passages go together; give both.",
            ),
            (
                not (events or texts),
                "There is nothing to audit; give a log, --canon, --audience or --sample.",
            ),
            (
                self.sample and (self.log or self.canon),
                "--sample has its own readers and story; leave out the files.",
            ),
            (
                self.audience and (events or self.canon),
                "--audience is checked by itself; leave out the rest.",
            ),
            (
                self.simulator and self.predictions,
                "--simulator and --predictions are both given; choose one.",
            ),
            (
                (self.simulator or self.predictions or self.split) and not events,
                "No log is given; name its file.",
            ),
            (
                (self.map or self.consent or self.licence) and not self.log,
                "No flat log is given; name its file.",
            ),
            (
                (self.model or self.nli) and not texts,
                "--model and --nli judge text; add --canon and --passages.",
            ),
        ):
            if wrong:
                raise InputError(sentence)

    @property
    def kind(self) -> Kind:
        if self.log or self.sample:
            return "python" if self.simulator else "predictions" if self.predictions else "built-in"
        return "personas" if self.audience else "texts"

    @property
    def subject(self) -> str:
        """Whole paths, so that two files of one name are two audits."""
        files = (self.log, self.predictions, self.passages)
        return (
            ", ".join(str(Path(each).resolve()) for each in files if each)
            or self.audience
            or "the sample"
        )

    def title(self, model: str | None) -> str:
        """It is published, so it names no file."""
        usual = {
            "built-in": "The built-in simulator",
            "python": (self.simulator or "").rpartition(":")[2],
            "predictions": "A file of predictions",
            "personas": f"{model} as the personas of {self.audience}",
            "texts": "Generated text",
        }
        return self.name or usual[self.kind]

    def judge(self, model: str | None) -> str | None:
        return (
            Path(self.nli).resolve().name
            if self.nli and Path(self.nli).exists()
            else self.nli or model
        )

    def study(self, pseudonym: Callable[[str], str]) -> Study | None:
        if not (self.log or self.sample):
            return None
        cut = moment(Row("--split", {"value": self.split}), "value") if self.split else None
        if not self.log:
            return Study.of(
                Log([made_safe(user, pseudonym) for user in invented_readers()], []), cut
            )
        options = LogOptions(
            self.map or {}, self.consent, self.licence, self.fast_swipe, self.continued_within
        )
        return Study.of(read_log(Path(self.log), options, pseudonym), cut)
