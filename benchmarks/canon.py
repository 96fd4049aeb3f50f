"""How well an inference model finds the faults that are planted in a story."""

import argparse
from collections import Counter

from pipelines.audits.canon.claims import Story
from pipelines.audits.canon.consistency import measure_consistency
from pipelines.audits.canon.inference import inference_judge, load_classifier
from pipelines.audits.canon.sample_story import FAULTS, sample_story


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="facebook/bart-large-mnli")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    judge = inference_judge(load_classifier(arguments.model))
    for title, faults in (("With every fault", FAULTS), ("With none", ())):
        planted = sample_story(faults, arguments.seed)
        story = Story.of(planted.canon, planted.passages)
        found, verdicts = measure_consistency([story], judge, arguments.model, simulated=True)
        pairs = [(planted.truth[each.claim], each.verdict) for each in verdicts]
        real = Counter(truth for truth, _ in pairs)
        predicted = Counter(verdict for _, verdict in pairs)
        print(f"{title}: {len(pairs)} claims")
        for ruling in sorted(real | predicted):
            right = pairs.count((ruling, ruling))
            print(
                f"  {ruling}: precision {right} of {predicted[ruling]}, "
                f"recall {right} of {real[ruling]}"
            )
        for name, figure in found.figures.items():
            result = figure.reason or f"{figure.value:.2f} of {figure.n}, passed: {figure.passed}"
            print(f"  {name}: {result}")
        for each in verdicts:
            if each.verdict != planted.truth[each.claim]:
                print(f"  wrongly {each.verdict}: {each.claim} [{each.entry}]")


if __name__ == "__main__":
    main()
