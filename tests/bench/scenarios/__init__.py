"""Every module here is loaded, and each function in it marked @scenario can be run by name.

A scenario gets a Bench (../bench.py), starts a load, measures, and reports comparisons.
"""

import importlib
import pkgutil

_scenarios = {}


def scenario(function):
    """The function's name, with dashes, is the scenario's; its docstring is the heading."""
    _scenarios[function.__name__.replace("_", "-")] = function
    function.is_slow = False
    return function


def slow_scenario(function):
    """One that runs only when it is named."""
    scenario(function).is_slow = True
    return function


def load_all():
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return _scenarios
