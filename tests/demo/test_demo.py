import json
import subprocess
import sys
from pathlib import Path


def demo(folder):
    command = [Path(sys.executable).with_name("flightfuse"), "demo", "-o", folder]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_demo_clears_the_healthy_sortie_and_sees_the_fault_in_signals_and_video(tmp_path):
    done = demo(tmp_path / "demo")
    results = tmp_path / "demo/results"
    assert done.returncode == 0, done.stderr
    assert "simulated" in done.stdout.splitlines()[0]
    assert str(results / "simulated-faulty/report.html") in done.stdout
    healthy, faulty = (
        json.loads((results / f"simulated-{name}/verdict.json").read_text())
        for name in ("healthy", "faulty")
    )
    assert (healthy["verdict"], faulty["verdict"]) == ("nominal", "anomalous")
    assert {source["kind"] for source in faulty["sources"]} == {"recorder", "video", "radar"}
    event = next(event for event in faulty["events"] if event["level"] == "anomalous")
    assert 35 <= event["raised"] < 38
    assert min(event["detectors"]["density_kmeans"], event["detectors"]["cnn"]) > 0.9


def test_the_demo_leaves_a_folder_of_other_files_alone(tmp_path):
    (tmp_path / "thesis.txt").write_text("years of work")
    assert demo(tmp_path).returncode == 2
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]
