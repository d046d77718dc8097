"""The residual detector."""

import numpy as np

import fusion_core as fc

# Offsets differ widely between healthy flights, so one must be larger to count for as much.
_WEIGHTS = {"short_shift": 0.8, "long_shift": 1.0, "offset": 0.6}


class ResidualDetector(fc.Detector):
    """Flags one channel that lastingly disagrees with what all the others predict."""

    name = "residual"
    needs = fc.Needs(derivers=("residuals", "departures"))

    def score(self, block: fc.Block) -> fc.Scores:
        expected = block.derived["residuals"].tagged("expected")
        departures = block.derived["departures"]
        worst = np.fmax.reduce(
            [np.abs(departures.tagged(t).values) * w for t, w in _WEIGHTS.items()]
        )
        return fc.Scores(np.fmax.reduce(worst, axis=1), expected.names, worst, expected.values)
