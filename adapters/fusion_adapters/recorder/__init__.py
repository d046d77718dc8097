"""Onboard recorders."""

ADAPTERS = [
    "dataflash.adapter:DataFlash",
    "mavlink.adapter:TelemetryLog",
    "ros.adapters:Mcap",
    "ros.adapters:Ros1Bag",
    "ros.adapters:Ros2Database",
    "trees.hdf5:Hdf5",
    "trees.matlab:Matlab",
    "trees.tdms:Tdms",
    "ulog.adapter:ULog",
]
