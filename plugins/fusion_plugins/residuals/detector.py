"""The residual detector."""

import numpy as np

import fusion_core as fc


class ResidualDetector(fc.Detector):
    """Flags one channel that lastingly disagrees with what all the others predict."""

    name = "residual"
    needs = fc.Needs(derivers=("residuals", "departures"))

    def score(self, block: fc.Block) -> fc.Scores:
        expected = block.derived["residuals"].tagged("expected")
        tags = ("short_shift", "long_shift", "offset")
        worst = np.fmax.reduce([np.abs(block.derived["departures"].tagged(t).values) for t in tags])
        return fc.Scores(np.fmax.reduce(worst, axis=1), expected.names, worst, expected.values)
