"""The small networks that stand in for posterior sampling. `training/` makes their weights.

The functions use only operators that NumPy and PyTorch share, so training runs this same code.
"""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from gtbandit.arrays import Floats

RATES = 5.0 * 3.0 ** -np.arange(12)  # expected cells of a hidden type per `depth` cells of its arm
EXCHANGES = 2  # times that arms pass on what they have learnt

Weights = Mapping[str, Any]


@cache
def load(name: str) -> dict[str, Floats]:
    """The trained weights of one network."""
    with (files(__package__) / f"{name}.npz").open("rb") as file, np.load(file) as stored:
        return {key: stored[key].astype(np.float64) for key in stored}


def _linear(weights: Weights, name: str, inputs: Any) -> Any:
    return inputs @ weights[name] + weights[f"{name}.bias"]


def _layer(weights: Weights, name: str, inputs: Any) -> Any:
    return _linear(weights, name, inputs).clip(min=0)


def hidden_types(weights: Weights, features: Any, trust: Any, neighbours: Any) -> Any:
    """For each arm, the logs of the gain's slope at each of `RATES`, of its spread and of its drift."""
    state = _layer(weights, "mix", _layer(weights, "read", features))
    for step in range(EXCHANGES):
        heard = (trust @ state) @ weights[f"atlas{step}"] + (neighbours @ state) @ weights[f"near{step}"]
        update = (_linear(weights, f"own{step}", state) + heard).clip(min=0)
        state = state + _linear(weights, f"update{step}", update)
    return _linear(weights, "answer", _layer(weights, "last", state)).clip(min=-25, max=6)


def threshold_scores(weights: Weights, features: Any) -> Any:
    """For each candidate, its log posterior of being the threshold, up to a constant."""
    return _linear(weights, "answer", _layer(weights, "mix", _layer(weights, "read", features)))[..., 0]
