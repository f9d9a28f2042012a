"""Plots of landmark error. Each compares any number of named evaluations."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from limner.drawing.figures import house_style
from limner.evaluation import metrics
from limner.evaluation.landmarks import Evaluation
from limner.markup import FEATURES, N_POINTS


@house_style()
def error_curves(evaluations: Mapping[str, Evaluation], *, limit: float = 12.0) -> Figure:
    """Cumulative error curves: the share of faces within each error. Missed faces never are."""
    figure = Figure(figsize=(6.4, 4.4), layout="constrained")
    axes = figure.subplots()
    for name, evaluation in evaluations.items():
        errors = evaluation.scored_errors
        steps = np.concatenate([[0], np.sort(errors[errors <= limit]), [limit]])
        shares = 100 * (errors[:, None] <= steps).mean(axis=0)
        label = f"{name}: NME {evaluation.nme:.2f}, AUC {metrics.auc(errors, evaluation.limit):.3f}"
        axes.step(steps, shares, where="post", label=label)
        axes.set_xlabel(f"NME, % of the {evaluation.by} length")
        axes.axvline(evaluation.limit, color="0.5", linestyle=":")
    axes.set(xlim=(0, limit), ylim=(0, 101), ylabel="Faces within this error, %")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right", frameon=True, framealpha=1)
    return figure


@house_style()
def landmark_errors(evaluations: Mapping[str, Evaluation]) -> Figure:
    """The mean error of each of the 68 points."""
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, evaluation in evaluations.items():
        means = metrics.labelled_mean(evaluation.point_errors, axis=0)
        axes.plot(means, marker="o", markersize=3, label=name)
        axes.set_ylabel(f"Error, % of the {evaluation.by} length")
    for part in list(FEATURES.values())[::2]:
        axes.axvspan(part.start - 0.5, part.stop - 0.5, color="0.94", zorder=0)
    axes.secondary_xaxis("top").set_xticks(
        [(part.start + part.stop - 1) / 2 for part in FEATURES.values()],
        [name.replace("_", "\n") for name in FEATURES],
    )
    axes.set(xlim=(-0.5, N_POINTS - 0.5), ylim=(0, None), xlabel="Point")
    if len(evaluations) > 1:
        figure.legend(loc="outside lower center", ncols=min(len(evaluations), 3))
    return figure
