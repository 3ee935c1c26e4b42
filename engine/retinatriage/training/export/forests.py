"""Each library's trees as one `Trees` member."""

import json
from collections import deque
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from retinatriage.errors import RefusedError
from retinatriage.models.trees import LEAF, Trees
from retinatriage.training.export.features import Feature
from retinatriage.training.learners import SMALLEST_LEAF

SHALLOW = 8
"""The depth down to which a boosted tree's leaves may be small: they are shrunken, and bound few inputs."""


class Leaf(NamedTuple):
    value: float
    patients: float


class Split(NamedTuple):
    feature: int
    cut: float
    """The highest value that goes left."""
    left: "Node"
    right: "Node"


Node = Leaf | Split


class Forest(NamedTuple):
    roots: Sequence[Node]
    shift: float = 0.0
    precision: type = np.float32
    """What the library rounds a value to before it compares it with a cut."""
    votes: bool = False


def scikit_tree(estimator: Any, values: np.ndarray) -> Node:
    tree = estimator.tree_
    return _linked(tree.children_left, tree.children_right, tree.feature, tree.threshold, values, tree.n_node_samples)


def scikit_forest(trees: Sequence[Any]) -> Forest:
    return Forest([scikit_tree(tree, tree.tree_.value[:, 0, 1] / len(trees)) for tree in trees], votes=True)


def gradient_boosting(model: Any) -> Forest:
    rate = model.learning_rate * (2 if model.loss == "exponential" else 1)
    roots = [scikit_tree(tree, tree.tree_.value[:, 0, 0] * rate) for tree in model.estimators_[:, 0]]
    return Forest(roots, 0.0 if model.init_ == "zero" else logit(model.init_.class_prior_[1]))


def adaboost(model: Any) -> Forest:
    weights = 2 * model.estimator_weights_ / model.estimator_weights_.sum()
    pairs = zip(model.estimators_, weights, strict=False)
    return Forest([scikit_tree(tree, (2 * tree.tree_.value[:, 0].argmax(axis=1) - 1) * w) for tree, w in pairs])


def histogram_boosting(model: Any) -> Forest:
    fields = "left", "right", "feature_idx", "num_threshold", "value", "count"
    roots = [_linked(*(tree.nodes[field] for field in fields)) for (tree,) in model._predictors]
    return Forest(roots, model._baseline_prediction.item(), np.float64)


def xgboost(model: Any) -> Forest:
    learner = json.loads(model.get_booster().save_raw("json"))["learner"]
    trees = learner["gradient_booster"]["model"]["trees"]
    roots = []
    for tree in trees[: getattr(model, "best_iteration", len(trees)) + 1]:
        values = np.array(tree["split_conditions"], np.float32)
        cuts = np.nextafter(values, np.float32(-np.inf))
        # A patient adds at most a quarter to a leaf's hessian.
        patients = 4 * np.array(tree["sum_hessian"])
        roots.append(
            _linked(tree["left_children"], tree["right_children"], tree["split_indices"], cuts, values, patients)
        )
    return Forest(roots, logit(np.ravel(json.loads(learner["learner_model_param"]["base_score"])).item()))


def lightgbm(model: Any) -> Forest:
    def node(at: dict[str, Any]) -> Node:
        if "leaf_value" in at:
            return Leaf(at["leaf_value"], at.get("leaf_count", np.inf))
        return Split(at["split_feature"], float(at["threshold"]), node(at["left_child"]), node(at["right_child"]))

    return Forest([node(tree["tree_structure"]) for tree in model.booster_.dump_model()["tree_info"]], 0.0, np.float64)


def catboost(model: Any) -> Forest:
    with TemporaryDirectory() as folder:
        model.save_model(str(path := Path(folder, "model.json")), format="json")
        saved = json.loads(path.read_bytes())
    scale, (shift,) = saved["scale_and_bias"]

    def node(tree: dict[str, Any], splits: int, leaf: int) -> Node:
        if not splits:
            return Leaf(scale * tree["leaf_values"][leaf], tree["leaf_weights"][leaf])
        split = tree["splits"][splits - 1]
        left, right = (node(tree, splits - 1, 2 * leaf + side) for side in (0, 1))
        return Split(split["float_feature_index"], float(np.float32(split["border"])), left, right)

    return Forest([node(tree, len(tree["splits"] or ()), 0) for tree in saved["oblivious_trees"]], shift)


def bart(model: Any) -> Forest:
    nodes = np.arange(model.inputs_.shape[1])
    roots = [
        _linked(np.where(inputs < 0, 0, 2 * nodes), 2 * nodes + 1, inputs, values, values, nodes + SMALLEST_LEAF, 1)
        for inputs, values in zip(model.inputs_, model.values_, strict=True)
    ]
    return Forest(roots, model.intercept_, np.float64)


def member(forest: Forest, features: Sequence[Feature]) -> Trees:
    # Trees with the same splits become one, with their leaves added.
    merged: dict[tuple[tuple[int, float], ...], np.ndarray] = {}
    depths = []
    for root in forest.roots:
        nodes = list(_breadth_first(root))
        if any(
            isinstance(node, Leaf) and 0 < node.patients < SMALLEST_LEAF and (forest.votes or depth > SHALLOW)
            for depth, node in nodes
        ):
            raise RefusedError(
                f"These trees have leaves of fewer than {SMALLEST_LEAF} patients, which would give away their values "
                f"and outcomes. Fit a forest with min_samples_leaf={SMALLEST_LEAF}, or boost to a depth of {SHALLOW}."
            )
        splits = tuple((n.feature, n.cut) if isinstance(n, Split) else (LEAF, 0.0) for _, n in nodes)
        if splits not in merged:
            depths += [depth for depth, _ in nodes]
        merged[splits] = merged.get(splits, 0) + np.array([n.value if isinstance(n, Leaf) else 0.0 for _, n in nodes])

    order = np.argsort(depths, kind="stable")
    columns, cuts = np.concatenate(list(merged))[order].T
    inputs, values = np.full(len(order), LEAF, np.int16), np.concatenate(list(merged.values()))[order]
    for column, feature in enumerate(features):
        here = columns == column
        distinct, which = np.unique(cuts[here], return_inverse=True)
        inputs[here], values[here] = feature.input, _highest_input(feature, distinct, forest.precision)[which]
    return Trees(inputs, values, forest.votes, shift=float(forest.shift))


def _linked(lefts: Any, rights: Any, features: Any, cuts: Any, values: Any, patients: Any, at: int = 0) -> Node:
    if lefts[at] <= 0:
        return Leaf(float(values[at]), patients[at])
    left, right = (_linked(lefts, rights, features, cuts, values, patients, side[at]) for side in (lefts, rights))
    return Split(int(features[at]), float(cuts[at]), left, right)


def _breadth_first(root: Node) -> Iterable[tuple[int, Node]]:
    waiting = deque([(0, root)])
    while waiting:
        yield (first := waiting.popleft())
        depth, node = first
        if isinstance(node, Split):
            waiting += [(depth + 1, node.left), (depth + 1, node.right)]


def _highest_input(feature: Feature, cuts: np.ndarray, precision: type) -> np.ndarray:
    """The highest double that goes left at each cut, found by halving, so that every rounding is the library's own."""
    feature.line()

    def double(places: np.ndarray) -> np.ndarray:
        return np.asarray(np.copysign(np.abs(places).view(float), places))

    high = np.full(len(cuts), 1e20).view(np.int64)
    low = -high
    for _ in range(64):
        middle = (low >> 1) + (high >> 1) + (low & high & 1)
        left = feature(double(middle)).astype(precision) <= cuts
        low, high = np.where(left, middle, low), np.where(left, high, middle)
    return double(low)
