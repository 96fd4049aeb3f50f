"""The options of `hindcast audit simulator`, and its Dagster job and assets."""

from pathlib import Path

from pydantic import Field

from pipelines.audits import columns
from pipelines.audits.interface import AuditAsset, AuditDefinition, AuditRequest
from pipelines.audits.simulators.audit import Kind
from pipelines.errors import InputError


class SimulatorRequest(AuditRequest):
    log: str | None = Field(
        default=None,
        description="A file or folder of trajectories, or a flat log with a row for each event.",
    )
    map: dict[str, str] = Field(default={}, description="A flat log's columns, by field.")
    consent: bool = Field(
        default=False, description="Every user in a flat log agreed to take part."
    )
    licence: str | None = Field(
        default=None, description="public-domain or licensed, for all of a flat log's content."
    )
    fast_swipe: float = Field(
        default=3,
        gt=0,
        description="In a flat log, a dwell under this many seconds is a fast swipe.",
    )
    continued_within: float = Field(
        default=30,
        gt=0,
        le=1e6,
        description="In a flat log, a user continued if their next event is within these minutes.",
    )
    split: str | None = Field(
        default=None, description="When the test period begins. By default, after 70% of events."
    )
    simulator: str | None = Field(
        default=None, description="FILE.py:CLASS or MODULE:CLASS. By default, the built-in."
    )
    predictions: str | None = Field(
        default=None, description="A file of predictions, in place of a simulator."
    )
    name: str | None = Field(default=None, description="The simulator's name in the report.")
    private: bool = Field(default=False, description="Keep the audit off the public site.")
    sample: bool = Field(default=False, description="Use simulated readers and a simulated story.")
    canon: str | None = Field(default=None, description="A canon, as JSON.")
    passages: str | None = Field(
        default=None, description="The generated text that should agree with the canon."
    )
    audience: str | None = Field(
        default=None, description="Check what the model says as this audience's personas."
    )
    model: str | None = Field(
        default=None, description="The language model, in place of llm.model."
    )
    nli: str | None = Field(
        default=None,
        description="An inference model's name or folder, to judge in place of the language model.",
    )

    def check(self) -> None:
        """Raise an `InputError` if the flags do not go together."""
        has_events = self.log or self.sample
        has_text = self.canon or self.audience or self.sample
        if bool(self.canon) != bool(self.passages):
            raise InputError("--canon and --passages go together; give both.")
        if not (has_events or has_text):
            raise InputError(
                "There is nothing to audit; give a log, --canon, --audience or --sample."
            )
        if self.sample and (self.log or self.canon):
            raise InputError("--sample has its own readers and story; leave out the files.")
        if self.audience and (has_events or self.canon):
            raise InputError("--audience is checked by itself; leave out the rest.")
        if self.simulator and self.predictions:
            raise InputError("--simulator and --predictions are both given; choose one.")
        if (self.simulator or self.predictions or self.split) and not has_events:
            raise InputError("No log is given; name its file.")
        if (self.map or self.consent or self.licence) and not self.log:
            raise InputError("No flat log is given; name its file.")
        if (self.model or self.nli) and not has_text:
            raise InputError("--model and --nli judge text; add --canon and --passages.")

    @property
    def kind(self) -> Kind:
        """What sort of thing is audited."""
        if not (self.log or self.sample):
            return "personas" if self.audience else "texts"
        if self.simulator:
            return "python"
        return "predictions" if self.predictions else "built-in"

    @property
    def subject(self) -> str:
        """The audited inputs. Paths are absolute, so two files of one name are two audits."""
        files = [file for file in (self.log, self.predictions, self.passages) if file]
        if files:
            return ", ".join(str(Path(file).resolve()) for file in files)
        return self.audience or "the sample"

    def title(self, model: str | None) -> str:
        """The audit's name in the report. That is published, so it names no file."""
        default_titles = {
            "built-in": "The built-in simulator",
            "python": (self.simulator or "").rpartition(":")[2],
            "predictions": "A file of predictions",
            "personas": f"{model} as the personas of {self.audience}",
            "texts": "Generated text",
        }
        return self.name or default_titles[self.kind]

    def judge_name(self, model: str | None) -> str | None:
        """The judge's name in the report. A model in a folder is known by the folder's name."""
        if self.nli and Path(self.nli).exists():
            return Path(self.nli).resolve().name
        return self.nli or model


SIMULATOR_AUDIT = AuditDefinition(
    request=SimulatorRequest,
    module="pipelines.audits.simulators.run",
    job="audit_simulator",
    op="simulator_audit",
    description="Score a simulator on logged behaviour, or check generated text against a canon.",
    task="Auditing",
    meter_prefix="canon",
    assets=(
        AuditAsset(
            "trajectories",
            "One row per event of a consenting user. They are read, and never stored.",
            columns.TRAJECTORIES,
        ),
        AuditAsset(
            "simulator_fidelity",
            "One row per figure of behaviour, state and credit.",
            columns.FIGURES,
            deps=("trajectories",),
        ),
        AuditAsset(
            "simulator_probes",
            "One row per probe: its effect, and whether it passed.",
            columns.PROBES,
            deps=("trajectories",),
        ),
        # With `audience`, the text comes from personas that are built from its reviews.
        AuditAsset(
            "canon_verdicts",
            "One row per claim in generated text: whether the canon supports or contradicts it.",
            columns.VERDICTS,
            deps=("raw_reviews",),
        ),
    ),
)
