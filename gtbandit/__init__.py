"""What to sequence next: forecast unseen cell types, and plan the next batch of a single-cell atlas."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from gtbandit import bandits as bandits
    from gtbandit import estimators as estimators
    from gtbandit import forecasting as forecasting
    from gtbandit import io as io
    from gtbandit import pl as pl
    from gtbandit import planning as planning
    from gtbandit import policies as policies
    from gtbandit import pp as pp
    from gtbandit import report as report
    from gtbandit import simulation as simulation
    from gtbandit.counts import Counts as Counts
    from gtbandit.errors import InputError as InputError
    from gtbandit.errors import Notice as Notice
    from gtbandit.forecasting import curve as curve
    from gtbandit.forecasting import estimate as estimate
    from gtbandit.io import tally as tally
    from gtbandit.planning import Plan as Plan
    from gtbandit.planning import plan as plan
    from gtbandit.planning import power as power
    from gtbandit.simulation import backtest as backtest
    from gtbandit.simulation import demo_atlas as demo_atlas
    from gtbandit.simulation import simulate as simulate

# Names load on first use, so that the command line starts without numpy, pandas or scanpy.
_SUBPACKAGES = (
    "bandits",
    "estimators",
    "forecasting",
    "io",
    "pl",
    "planning",
    "policies",
    "pp",
    "report",
    "simulation",
)
_HOMES = {
    "Counts": "counts",
    "InputError": "errors",
    "Notice": "errors",
    "tally": "io",
    "curve": "forecasting",
    "estimate": "forecasting",
    "Plan": "planning",
    "plan": "planning",
    "power": "planning",
    "backtest": "simulation",
    "demo_atlas": "simulation",
    "simulate": "simulation",
}
__all__ = [*_HOMES, *_SUBPACKAGES]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"gtbandit.{name}")
    if name in _HOMES:
        return getattr(import_module(f"gtbandit.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'gtbandit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
