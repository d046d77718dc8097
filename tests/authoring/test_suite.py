"""The conformance suite finds each fault of plugins that are broken on purpose."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fusion_core as fc
from fusion_core import testing

REGISTRY = fc.Registry()


def variant(base, **members):
    return type(base.__name__, (base,), {"__doc__": base.__doc__, **members})


def failures(plugin, *supplies, **more):
    report = testing.check(plugin, *supplies, plugins=REGISTRY, **more)
    assert all(outcome.fix for outcome in report.failures)
    return {outcome.check: f"{outcome.problem} {outcome.fix}" for outcome in report.failures}


class Sound(fc.Detector):
    """Flags what is far from the mean."""

    name, history = "sound", 1.0
    needs = fc.Needs(channels=("oil*", "egt"))

    def fit(self, baseline):
        self.mean_ = np.nanmean(np.concatenate([block.values for block in baseline]), axis=0)

    def score(self, block):
        return fc.Scores.per_channel(block, self.distances(block))

    def distances(self, block):
        return abs(fc.trailing_mean(block.values, 10) - self.mean_)


def counting(self, block):
    self.calls = getattr(self, "calls", 0) + 1
    return Sound.distances(self, block) + self.calls


def unseeded(self, baseline):
    self.mean_ = np.random.default_rng().normal(size=2)


def keeps_an_object(self, baseline):
    Sound.fit(self, baseline)
    self.thing_ = object()


def refuses_nan(self, block):
    return Sound.distances(self, block) + 0 * np.asarray_chkfinite(block.values)


def in_place(self, block):
    block.values[:] -= self.mean_


def has_nothing(self, baseline):
    raise fc.NothingToLearn("no labels")


def poisoned(self, baseline):
    self.mean_ = np.concatenate([block.values for block in baseline]).mean(axis=0)


def forgetful(self, baseline):
    Sound.fit(self, baseline)
    self.offset = 5


PAST, CUT, NAN = "sees only the past", "gives the same however time is cut", "survives NaN"
SPEAKS, REPEATS, SAVES = "has something to say", "repeats itself", "saves and loads"
EMPTY, DECLARES = "survives empty input", "declares itself"
# Its members, the check that must fail, a word of the advice, and others that may fail with it.
DETECTORS = {
    "looks one step ahead": (
        {"distances": lambda s, b: np.roll(Sound.distances(s, b), -1, axis=0)},
        *(PAST, "centred", CUT, NAN),
    ),
    "scales by its block": (
        {"distances": lambda s, b: Sound.distances(s, b) / np.nansum(b.values)},
        *(PAST, "whole block", CUT, NAN),
    ),
    "has too short a history": ({"history": 0.5}, CUT, "`history` of 0.5 s", NAN),
    "keeps state": ({"distances": counting}, REPEATS, "one call", PAST, CUT, NAN, SAVES),
    "is not seeded": ({"fit": unseeded}, REPEATS, "Seed"),
    "raises on NaN": ({"distances": refuses_nan}, NAN, "test_suite.py:", EMPTY),
    "takes no data for health": (
        {"distances": lambda s, b: np.nan_to_num(Sound.distances(s, b))},
        *(NAN, "pass for health"),
    ),
    "is spoilt by a gap in the baseline": ({"fit": poisoned}, NAN, "short gaps"),
    "needs a first row": (
        {"distances": lambda s, b: Sound.distances(s, b) + 0 * b.time[0]},
        *(EMPTY, "IndexError"),
    ),
    "keeps an object": ({"fit": keeps_an_object}, SAVES, "thing_"),
    "forgets the underscore": (
        {"fit": forgetful, "offset": 0, "distances": lambda s, b: Sound.distances(s, b) + s.offset},
        *(SAVES, "underscore"),
    ),
    "drops its history": (
        {"distances": lambda s, b: Sound.distances(s, b)[1:]},
        *(SPEAKS, "history included"),
    ),
    "returns an array": ({"score": Sound.distances}, SPEAKS, "fc.Scores"),
    "writes into its block": ({"score": in_place}, SPEAKS, "a copy"),
    "abstains": ({"distances": lambda s, b: b.values * np.nan}, SPEAKS, "--sample"),
    "is constant": ({"distances": lambda s, b: b.values * 0}, SPEAKS, "same throughout"),
    "has nothing to learn": ({"fit": has_nothing}, SPEAKS, "no labels"),
    "needs what is not there": ({"needs": fc.Needs(channels=("torque",))}, SPEAKS, "torque"),
    "needs an unknown deriver": ({"needs": fc.Needs(derivers=("gone",))}, SPEAKS, "gone"),
    "lacks a comma": ({"needs": fc.Needs(channels="egt")}, DECLARES, "comma"),
    "has no docstring": ({"__doc__": None}, DECLARES, "docstring"),
}


@pytest.mark.parametrize("fault", DETECTORS)
def test_a_broken_detector_fails_the_check_that_it_breaks(fault):
    members, check, advice, *besides = DETECTORS[fault]
    found = failures(variant(Sound, **members))
    assert advice in found.pop(check)
    assert found.keys() <= {*besides}


class Trend(fc.Deriver):
    """The EGT's slope."""

    name, published = "trend", True
    needs = fc.Needs(channels=("egt",))

    def derive(self, block):
        return fc.Derived([fc.Channel("trend")], np.gradient(block.values[:, :1], axis=0))


class Hot(fc.Monitor):
    """Flags a hot engine, and takes it for granted that there is one."""

    name = "hot"
    needs = fc.Needs(channels=("egt",))

    def check(self, block):
        yield fc.Breach("It is hot", block.names, block.values[:, 0] / 900)


class Steps(fc.Assessor):
    """Counts the history of each block again."""

    name, history = "steps", 1.0

    def assess(self, blocks, events):
        return fc.Assessment(findings={"steps": sum(len(block.time) for block in blocks)})


class Flat(fc.Cue):
    """Gives values with no second dimension."""

    name = "flat"

    def likenesses(self, own, other):
        yield fc.Likeness(*[fc.Series(np.arange(9.0), np.arange(9.0))] * 2, span=5.0)


class Blank(fc.Exporter):
    """Writes no data."""

    name, suffixes = "blank", (".blank",)

    def write(self, table, flight, path):
        path.write_text("header")


def answering(**fields):
    return variant(Steps, assess=lambda *_: fc.Assessment(**fields))


@pytest.mark.parametrize(
    ("plugin", "check", "advice"),
    [
        (Trend, PAST, "np.gradient"),
        (Hot, EMPTY, "IndexError"),
        (variant(Hot, needs=fc.Needs(signals=True), check=lambda *_: ()), SPEAKS, "`needs`"),
        (Steps, CUT, "block.lead"),
        (answering(), SPEAKS, "untried"),
        (answering(findings={"peak": np.float32(1)}), SPEAKS, "float()"),
        (answering(diagnoses={7: "leak"}), SPEAKS, "place"),
        (Flat, SPEAKS, "dimension"),
        (variant(Flat, likenesses=lambda *_: ()), SPEAKS, "untried"),
        (Blank, "writes the flight", "same file"),
    ],
)
def test_broken_plugins_of_the_other_kinds_fail(plugin, check, advice):
    assert advice in failures(plugin)[check]


def test_a_detector_that_the_made_up_flights_do_not_suit_passes_on_its_authors_own():
    def rig(seed):
        torque = np.random.default_rng(seed).normal(50, 1, 300)
        return fc.flight_from({"torque": torque}, f"rig-{seed}", rate=10)

    def learn(self, baseline):
        (self.mean_,) = {len(block.label) for block in baseline.faults}

    torque = variant(Sound, needs=fc.Needs(channels=("torque",)), fit=learn)
    assert not failures(torque, [*map(rig, range(3))], [fc.Label("rig-0", 20, 30, "slip")])


class Pairs(fc.Adapter):
    """A signature, and then milliseconds and a latitude as doubles."""

    name, kind, suffixes = "pairs", "recorder", (".pairs",)
    scale, column, unit, says = 1e-3, "latitude", "deg", True
    tag = None

    @classmethod
    def recognises(cls, path, head):
        return head.startswith(b"PAIRS")

    def read(self, path):
        content = self.checked(path, path.read_bytes())[5:]
        if len(content) % 16 and self.says:
            yield fc.Notice("it is cut short.", lost="end")
        time, values = self.table(content).reshape(-1, 2).T
        yield fc.Batch(
            "", time * self.scale, [fc.Column(self.column, values, self.unit, tag=self.tag)]
        )

    def checked(self, path, content):
        if not content.startswith(b"PAIRS"):
            raise fc.InputError(path, "is no such file.")
        return content

    def table(self, content):
        return np.frombuffer(content[: len(content) // 16 * 16])


def padded(self, content):
    return np.frombuffer(content + bytes(-len(content) % 16))


TIME, UNITS = "gives time in seconds", "gives units"
SHORT, FOREIGN = "survives a file that is cut short", "leaves other files alone"
ADAPTERS = {
    "gives milliseconds": ({"scale": 1}, TIME, "milliseconds"),
    "stops time": ({"scale": 0}, TIME, "stands still"),
    "runs backwards": ({"scale": -1e-3}, TIME, "backwards"),
    "gives NaN for time": ({"scale": np.nan}, TIME, "NaN"),
    "leaves the unit in the name": ({"column": "height (ft)", "unit": ""}, UNITS, "Column.unit"),
    "gives a unit of another kind": ({"unit": "kg", "tag": "latitude"}, UNITS, "does not convert"),
    "calls degrees radians": ({"unit": "rad"}, UNITS, "scale"),
    "raises on a cut": ({"table": lambda _, content: np.frombuffer(content)}, SHORT, "ValueError"),
    "pads a cut": ({"table": padded}, SHORT, "pad nothing"),
    "hides a cut": ({"says": False}, SHORT, "Notice"),
    "claims anything": ({"recognises": classmethod(lambda *_: True)}, FOREIGN, "not its own"),
    "claims PX4's logs too": (
        {"recognises": classmethod(lambda _, path, head: head.startswith((b"PAIRS", b"ULog")))},
        *(FOREIGN, "log.ulg"),
    ),
    "reads anything": ({"checked": lambda _, path, content: content}, FOREIGN, "finds samples"),
}


@pytest.fixture
def sample():
    rows = np.column_stack([100.0 * np.arange(50), 40.1 + np.arange(50) / 997])
    (path := Path("track.pairs")).write_bytes(b"PAIRS" + rows.tobytes())
    return path


@pytest.mark.parametrize("fault", ADAPTERS)
def test_a_broken_adapter_fails_the_check_that_it_breaks_and_no_other(fault, sample):
    members, check, advice = ADAPTERS[fault]
    found = failures(variant(Pairs, **members), sample)
    assert advice in found.pop(check) and not found


def test_the_sound_ones_pass_but_an_adapter_not_without_a_sample(sample):
    assert not failures(Sound) and not failures(Pairs, sample)
    with pytest.raises(AssertionError, match=r"FAIL  reads its samples(.|\n)*--sample"):
        testing.assert_conforms(Pairs)


def test_the_command_exits_with_1_and_says_how_to_mend_it(flightfuse):
    Path("mine.py").write_text(
        "import fusion_core as fc\nclass Mine(fc.Cue):\n name = 'mine'\n likenesses = print"
    )
    assert "Fix: Say in one line" in flightfuse("plugins check mine.py", expect=1).stdout
    assert "Did you mean 'ulog'" in flightfuse("plugins check ulgo", expect=2).stderr


def test_the_suite_does_not_need_pytest():
    script = "import sys, fusion_core.testing; assert not {'pytest', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
