"""Choosing a cohort from the background."""

from collections.abc import Mapping, Sequence
from statistics import median_low

FEWEST_MODELS = 20


def choose_cohort(
    speaker_of: Mapping[str, str],
    sizes: Mapping[str, float],
    enrolments: Sequence[Sequence[str]],
    models: int,
    items: int,
) -> tuple[dict[str, list[str]], list[str]]:
    """Models for T-norm, each about as large as a real enrolment, and one item of each speaker for Z-norm.

    `speaker_of` covers the background. An item without a size counts as 1.
    """

    def size(chosen: Sequence[str]) -> float:
        return sum(sizes.get(item, 1) for item in chosen)

    by_speaker: dict[str, list[str]] = {}
    for item, speaker in speaker_of.items():
        by_speaker.setdefault(speaker, []).append(item)
    usual = median_low(map(size, enrolments))
    cohort: dict[str, list[str]] = {}
    for speaker in sorted(by_speaker, key=lambda speaker: (-size(by_speaker[speaker]), speaker))[:models]:
        own: list[str] = []
        for item in by_speaker[speaker]:
            own += [item] * (not own or size(own) + size([item]) / 2 < usual)
        if size(own) >= usual / 2 or len(cohort) < FEWEST_MODELS:
            cohort[f"cohort-{speaker}"] = own
    last_items = sorted(own[-1] for own in by_speaker.values())
    return cohort, last_items[:: -(-len(last_items) // items)]
