"""Showing the verdict in a terminal."""

from pipelines.cli.display.terminal import say
from pipelines.publishing import verdict_wording
from pipelines.publishing.wording import leakage_sentence
from pipelines.scoring.conclusion import Conclusion


def show_verdict(conclusion: Conclusion) -> None:
    """Show the sentence that the page leads with, how sure it is, and the finding on each task."""
    say(verdict_wording.verdict_sentence(conclusion), "bold")
    if not conclusion.leakage_safe:
        say(leakage_sentence(conclusion), "yellow")
    if conclusion.overall:
        say(f"{verdict_wording.meaning(conclusion)} {verdict_wording.evidence(conclusion)}")
    for group in verdict_wording.task_groups(conclusion):
        tasks = "; ".join(task.title.lower() for task in group.tasks)
        say(f"  {group.heading}: {tasks or verdict_wording.NO_TASK}.")
