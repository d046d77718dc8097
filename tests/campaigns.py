"""A small synthetic aircraft whose channels depend on each other, and plugins made in tests."""

import numpy as np

import fusion_core as fc
from sorties import write_table

RATE = 10


def cruise(seed, seconds=60):
    """{header: values}. The throttle wanders, and the engine and the airspeed follow it."""
    random = np.random.default_rng(seed)
    time = np.arange(seconds * RATE) / RATE

    def wander():
        periods, phases = random.uniform(6, 25, (4, 1)), random.uniform(0, 7, (4, 1))
        return np.sin(2 * np.pi * time / periods + phases).mean(axis=0)

    def noise(size):
        return random.normal(0, size, len(time))

    throttle, pitch = 60 + 30 * wander(), 8 * wander()
    return {
        "time (s)": time,
        "throttle (%)": throttle + noise(0.3),
        "pitch (deg)": pitch + noise(0.1),
        "rpm (rpm)": 1000 + 18 * throttle + noise(8),
        "egt (degC)": 500 + 3 * throttle + noise(2),
        "oil (psi)": 30 + 0.4 * throttle + noise(0.3),
        "airspeed (kt)": 60 + 0.5 * throttle - 2 * pitch + noise(0.4),
    }


def biased(table, column, by, start, end=np.inf):
    during = (table["time (s)"] >= start) & (table["time (s)"] < end)
    return table | {column: table[column] + by * during}


def flight(folder, name, table):
    return fc.open_flight(write_table(folder / f"{name}.csv", table))


def registry(**hooks):
    """The installed plugins and these, as in `registry(detectors=[Mine])`."""
    functions = {f"flightfuse_{kind}": _offering(plugins) for kind, plugins in hooks.items()}
    return fc.Registry([type("Plugin", (), functions)()])


def _offering(plugins):
    return fc.hookimpl(lambda self: plugins)


def doubts(result):
    """What rules out `nominal`, as one text."""
    assert result.verdict != "nominal"
    return " ".join(f"{o.what}: {o.why}" for o in result.not_judged if o.decisive)
