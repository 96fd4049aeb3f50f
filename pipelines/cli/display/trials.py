"""Printing a trial: a round that has been opened, a receipt, and the result."""

import json

from pipelines.cli.display.terminal import Fact, emit_json, say, show_facts
from pipelines.comparisons.trials.result import EntryResult, TrialResult
from pipelines.comparisons.trials.sealing import EntryReceipt
from pipelines.publishing import trial_wording as words
from pipelines.publishing import unseen_wording
from pipelines.publishing.wording import counted
from pipelines.workflows.trials.opening import OpenedRound


def show_opened(opened: OpenedRound, *, as_json: bool) -> None:
    if as_json:
        emit_json(json.dumps(_opened_document(opened)))
        return
    terms = opened.round_.terms
    facts = [
        Fact(
            pack.audience,
            f"{pack.test_start} to {pack.as_of}: {counted(len(pack.questions), 'question')}, "
            f"from {counted(pack.train_reviews, 'earlier review')}",
        )
        for pack in opened.packs
    ]
    for audience, own in terms.audiences.items():
        if own.withheld:
            facts.append(Fact("Withheld", f"{', '.join(own.withheld)}, from {audience}"))
    if terms.sealed:
        facts.append(Fact("Entries close", f"as {terms.first_day} begins, at 00:00 UTC"))
        facts.append(Fact("Result", f"on {terms.scored_on}"))
    kind = "trial" if terms.sealed else "screening"
    state = "is open" if opened.is_new else "was already open, and its pack is written again"
    show_facts(f"Round {terms.number} of the {kind} {terms.trial} {state}.", facts)
    if not terms.sealed:
        say(words.SCREENING_CAUTION, "yellow")
    test_days = max(own.windows.test_days for own in terms.audiences.values())
    for sentence in words.sensitivity_sentences(opened.sensitivity, test_days):
        say(sentence)
    say()
    say(f"Pack: {opened.folder}", wrap=False)


def _opened_document(opened: OpenedRound) -> dict[str, object]:
    terms = opened.round_.terms
    audiences = [
        {
            "audience": pack.audience,
            "test_start": str(pack.test_start),
            "test_end": str(pack.as_of),
            "questions": len(pack.questions),
            "train_reviews": pack.train_reviews,
            "withheld": terms.audiences[pack.audience].withheld,
        }
        for pack in opened.packs
    ]
    return {
        "trial": terms.trial,
        "round": terms.number,
        "is_new": opened.is_new,
        "sealed": terms.sealed,
        "scored_on": str(terms.scored_on),
        "terms_sha256": opened.round_.terms_sha256,
        "folder": str(opened.folder),
        "audiences": audiences,
        "sensitivity": opened.sensitivity.model_dump(),
    }


def show_receipt(receipt: EntryReceipt, *, as_json: bool) -> None:
    """Print plain lines, so that a hash is never broken and the receipt can be pasted anywhere."""
    if as_json:
        emit_json(receipt.model_dump_json())
        return
    lines = {
        "Entrant": receipt.name,
        "Claim": "none" if receipt.claim is None else words.claimed(receipt.claim),
        "Sealed at" if receipt.sealed else "Stored at": f"{receipt.sealed_at:%FT%TZ}",
        "Your file": receipt.sha256,
        "trial.json": receipt.terms_sha256,
    }
    say(f"Receipt for round {receipt.round} of {receipt.trial}", "bold")
    for label, value in lines.items():
        say(f"  {label:<12}{value}", wrap=False)
    say("Those are SHA-256 hashes. Check them with: sha256sum YOUR_FILE trial.json")


def show_result(result: TrialResult, *, as_json: bool) -> None:
    if as_json:
        emit_json(result.model_dump_json())
        return
    if result.simulated:
        say("Simulated: these reviews are invented.", "yellow")
    say(words.headline(result), "bold")
    if not result.sealed:
        say(words.SCREENING_CAUTION, "yellow")
    say(words.task(result))
    for entry in result.entries:
        say()
        _show_entry(entry)
    say()
    if result.builtin:
        ours, history = map(words.accuracy, (result.builtin.ndam, result.builtin.history_ndam))
        say(f"{words.BUILTIN} scored {ours}, and history alone {history}.")
        if result.builtin_unseen:
            say(unseen_wording.builtin_sentence(result.builtin_unseen))
        say(words.ACCURACY_EXPLAINED, "dim")
    for warning in result.warnings:
        say(warning, "yellow")
    for round_ in result.rounds:
        say(f"Round {round_.number}. {words.stage(round_, sealed=result.sealed)}")
        for window in round_.windows:
            dates = f"{window.test_start} to {window.test_end}"
            say(f"  {window.audience}, {dates}: {words.window_progress(window)}", "dim")


def _show_entry(entry: EntryResult) -> None:
    if entry.is_judged:
        say(f"{entry.name}: {words.DECISIONS[entry.decision].lower()}", "bold")
        say(words.reason(entry))
    else:
        say(f"{entry.name}: no score yet", "bold")
    scores = f"{words.score_sentence(entry)} {words.claim_sentence(entry)}".strip()
    if scores:
        say(scores)
    for caution in words.cautions(entry):
        say(caution, "yellow")
    if entry.record and entry.record.by_task:
        for heading, parts in words.better_and_worse(entry.record):
            say(f"  {heading}: {parts}.")
    if entry.unseen:
        say(unseen_wording.entrant_sentence(entry.unseen))
    stored = "Sealed" if entry.sealed else "Stored"
    say(f"  {stored} {entry.sealed_at:%F %R} UTC, SHA-256 {entry.sha256}", "dim", wrap=False)
