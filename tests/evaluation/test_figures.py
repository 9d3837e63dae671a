from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.special import ndtr

from spkver.evaluation import figures
from spkver.evaluation.metrics import Curve
from spkver.scoring.evidence import NO_EVIDENCE
from tests.support import write


@pytest.fixture
def trials(rng):
    """True log-likelihood ratios, but for a few trials with no evidence."""
    labels = np.arange(100_000) % 2 == 0
    scores = 2 * rng.normal(size=len(labels)) + np.where(labels, 2, -2)
    scores[:600] = NO_EVIDENCE
    return scores, labels


def test_a_det_plot_suits_a_paper(trials):
    curve = Curve.from_scores(*trials)
    names = [*"abcdefg", "+".join(["word1@refined-pca200-eigalign0.3"] * 4)]
    figure = figures.det_figure(dict.fromkeys(names, curve))
    pdf = figures.render(figure, "pdf")
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    assert figure.get_figwidth() <= 3.4
    figure.draw_without_rendering()
    (axes,), legend = figure.axes, figure.legends[0].get_window_extent()
    assert 0 <= legend.y0 < legend.y1 < axes.get_tightbbox().y0
    assert 0 <= legend.x0 < legend.x1 <= figure.bbox.x1
    assert len({(str(figures.line_style(n)["linestyle"]), figures.line_style(n)["marker"]) for n in range(12)}) == 12
    false_alarm, miss = ndtr(axes.lines[1].get_data())
    np.testing.assert_allclose(miss[np.searchsorted(-false_alarm, -0.05)], 0.006 + 0.994 * ndtr(1.645 - 2), atol=0.01)


def test_trials_without_evidence_stay_off_the_score_axis(trials):
    assert figures.distributions_figure({"a": trials}).axes[0].get_xlim()[0] > -12
    scores, ratios = figures.observed_ratios(*trials)
    assert len(scores) > 8
    np.testing.assert_allclose(ratios, scores, atol=0.5)
    nothing = np.full(4, NO_EVIDENCE), trials[1][:4]
    assert figures.render(figures.calibration_figure(*nothing, 0), "svg")


def test_one_item_is_drawn_even_if_it_is_silent(spkver, task):
    item = (task / "background").read_text().split()[0]
    assert " 0 prosodic" not in spkver("plot-item", task / "data", item, "item.png").stderr
    soundfile.write("silent.wav", np.zeros(4000), 8000)
    write("data/wav.scp", "silent silent.wav\n")
    assert "0.0 s of speech" in spkver("plot-item", "data", "silent", "silent.svg").stderr
    assert Path("item.png").read_bytes().startswith(b"\x89PNG")
    spkver("plot-item", "--start=3", "data", "silent", "late.png", fails="is 0.50 s long")
    spkver("plot-item", "data", "absent", "absent.png", fails="'absent'")
