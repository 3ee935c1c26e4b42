"""The shap library's cohort-wide plots, for the report. It takes seconds to import, so that waits for a call."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from matplotlib import pyplot
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.utils import check_random_state

from retinatriage.plots.training import bars, canvas, force
from retinatriage.training.recipes.folds import Fold, Learner
from retinatriage.training.report.page import Plot, plot

MOST_POINTS = 1000


def tree_explanations(
    booster: Learner, fold: Fold, labels: Sequence[str], example: np.ndarray, told: Sequence[str]
) -> tuple[np.ndarray, list[Plot]]:
    """Return each input's weight among the training rows, and plots of the test rows and of a synthetic `example`.

    `told` holds the values of that example in words.
    """
    import shap

    explain = shap.TreeExplainer(clone(booster).fit(fold.rows, fold.y), feature_names=labels)
    trained, tested = (explain(rows[:: len(rows) // MOST_POINTS + 1]) for rows in (fold.rows, fold.test_rows))
    y = fold.test_y[:: len(fold.test_rows) // MOST_POINTS + 1]
    weights = np.abs(trained.values).mean(axis=0)
    order = np.argsort(-weights, kind="stable")
    sizes = sorted(zip(labels, np.abs(tested.values).mean(axis=0).tolist(), strict=True), key=lambda pair: -pair[1])
    caption = "Mean size of each input's SHAP value among the test patients."
    height, drawn = 1.2 + 0.27 * len(labels), [plot(caption, bars("Mean size of the SHAP value", dict(sizes)))]
    with _pyplot(5.2, height) as figure:
        shap.plots.beeswarm(tested, max_display=len(labels), plot_size=None, show=False)
        drawn.append(plot("Each test patient's SHAP values.", figure))
    figure = canvas(10.6, height)
    for outcome, axes in enumerate(figure.subplots(1, 2, sharex=True, sharey=True)):
        axes.boxplot(tested.values[y == outcome][:, order[::-1]], orientation="horizontal", sym=".")
        axes.set_yticks(range(1, len(labels) + 1), [labels[i] for i in order[::-1]])
        axes.set(title=("Non-cases", "Cases")[outcome], xlabel="SHAP value")
    drawn.append(plot("SHAP values by the true outcome.", figure))
    one = explain(example[None])[0]
    pushes = dict(zip(map("{}: {}".format, labels, told), one.values.tolist(), strict=True))
    caption = "From the base log-odds to those of one synthetic patient at high risk."
    drawn.append(plot(caption, force(float(one.base_values), pushes)))
    return weights, drawn


def decision_plot(caption: str, baseline: float, values: np.ndarray, labels: Sequence[str]) -> Plot:
    import shap

    with _pyplot(5.2, 1.2 + 0.27 * len(labels)) as figure:
        shap.plots.decision(
            baseline,
            values,
            feature_names=list(labels),
            feature_display_range=slice(None, None, -1),
            auto_size_plot=False,
            xlim=(0, 1),
            show=False,
        )
        figure.gca().set_xlabel("Risk")
        return plot(caption, figure)


@contextmanager
def _pyplot(width: float, height: float) -> Iterator[Figure]:
    """shap draws on pyplot's current figure, and shuffles points with numpy's global generator."""
    pyplot.switch_backend("agg")
    check_random_state(None).seed(0)
    try:
        with np.errstate(divide="ignore", invalid="ignore"):  # It divides by the total effect, which can be 0.
            yield pyplot.figure(figsize=(width, height))
    finally:
        pyplot.close("all")
