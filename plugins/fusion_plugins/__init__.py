"""The built-in cues, derivers, detectors, assessors and commands."""

import fusion_core as fc


@fc.hookimpl
def flightfuse_cues() -> list[str]:
    return [
        "fusion_plugins.cues.image_motion:ImageMotion",
        "fusion_plugins.cues.shared_quantity:SharedQuantity",
        "fusion_plugins.cues.tracks:Altitude",
        "fusion_plugins.cues.tracks:Position",
    ]


@fc.hookimpl
def flightfuse_derivers() -> list[str]:
    return [
        "fusion_plugins.derived.attitude:Attitude",
        "fusion_plugins.derived.tracking:TrackingErrors",
        "fusion_plugins.derived.acceleration:Acceleration",
        "fusion_plugins.derived.airborne:Airborne",
        "fusion_plugins.engine_state.deriver:EngineState",
        "fusion_plugins.regimes.deriver:Regimes",
        "fusion_plugins.novelty:Novelty",
        "fusion_plugins.residuals.deriver:Residuals",
        "fusion_plugins.residuals.departures:Departures",
    ]


@fc.hookimpl
def flightfuse_detectors() -> list[str]:
    return [
        "fusion_plugins.density_kmeans.detector:DensityKMeansDetector",
        "fusion_plugins.cnn.detector:CNNDetector",
        "fusion_plugins.disagreement.camera:CameraDisagreement",
        "fusion_plugins.disagreement.radar:RadarDisagreement",
        "fusion_plugins.residuals.detector:ResidualDetector",
        "fusion_plugins.texture:Texture",
        "fusion_plugins.known_faults.detector:KnownFaults",
        "fusion_plugins.monitors.control:LostTracking",
        "fusion_plugins.monitors.saturation:Saturation",
        "fusion_plugins.monitors.impact:Impact",
        "fusion_plugins.monitors.redundancy:Redundancy",
        "fusion_plugins.monitors.integrity:Integrity",
        "fusion_plugins.monitors.integrity:SatelliteFix",
        "fusion_plugins.monitors.clipping:Clipping",
        "fusion_plugins.monitors.logged:LoggedErrors",
    ]


@fc.hookimpl
def flightfuse_assessors() -> list[str]:
    return [
        "fusion_plugins.envelope:Envelope",
        "fusion_plugins.envelope:BeyondBaseline",
        "fusion_plugins.stacking.assessor:FaultPrediction",
        "fusion_plugins.few_shot.assessor:FewShot",
    ]


@fc.hookimpl
def flightfuse_commands() -> list[str]:
    return [
        "fusion_plugins.demo.command:demo",
        "fusion_plugins.stacking.command:train",
        "fusion_plugins.stacking.command:predict",
    ]
