"""python campaign.py HEALTHY_FOLDER NEW_FOLDER OUT, where each folder holds a flight an entry."""

import sys
from pathlib import Path

import fusion_core as fc

healthy, new, out = map(Path, sys.argv[1:])
model = fc.fit(sorted(healthy.iterdir()))
for outcome in fc.run_all(sorted(new.iterdir()), model):
    if isinstance(outcome, fc.Failure):
        print(f"{outcome.name}: not judged. {outcome.error}")
        continue
    print(f"{outcome.name}: {outcome.verdict}. Report: {outcome.save(out)}")
    if outcome.events:
        print(outcome.events_frame()[["start", "end", "level", "channel"]])
