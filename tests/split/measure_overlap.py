#!/usr/bin/env python3
"""Usage: measure_overlap.py BUILD_FOLDER

How much of an exchange hides behind the interior, on paced devices whose links are slowed until
the two take equally long. It is a benchmark, so CI does not run it.
"""

import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(sys.argv[1]).resolve()
COPIES = ("peer copy", "upload", "download")
FIRST_LINK = 4e6  # bytes a second, for the run that finds the right speed
# Rows are too long for the small transfers that share a queue with the kernels.
CALLS = {
    "fused stencil": [
        HERE / "../../apps/examples/heat.stencil",
        *["run", "steps=240", "u=random:1600x9216"],
    ],
    "unfused C": [
        HERE / "kernels/loops.c",
        *["driven", "n=1600", "m=9216", "steps=30", "a=random:1600x9216", "b=zeros:1600x9216"],
    ],
}


def summarise(events: list, device: str, peers: bool) -> list[float]:
    """The median microseconds of a device's round, of its interior and of its exchange."""
    own = [e for e in events if e["args"].get("device") == device]
    launches = [e for e in own if e["cat"] == "launch"]
    largest = max(e["args"]["bytes"] for e in launches)
    interiors = [e for e in launches if e["args"]["bytes"] > largest / 2][2:]
    rounds = list(itertools.pairwise(e["ts"] for e in interiors))
    # Without peers, the host makes all devices' copies in turn.
    copies = [e for e in (own if peers else events) if e["cat"] in COPIES]
    lengths = [e["dur"] for e in copies if rounds[0][0] <= e["ts"] < rounds[-1][1]]
    return [
        statistics.median(end - start for start, end in rounds),
        statistics.median(e["dur"] for e in interiors),
        statistics.median(lengths) * round(len(lengths) / len(rounds)),
    ]


def measure(call: list, devices: int, peers: bool, link: float) -> tuple[float, ...]:
    """The same in seconds, each for the device on which it is longest."""
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder) / "trace.json"
        settings = {
            "PP_PLUGIN_PATH": BUILD / "tests/paced",
            "PP_TRACE": trace,
            "PP_TUNING": "off",
            "PACED_DEVICES": devices,
            "PACED_SLOWDOWN": 8,
            "PACED_PEERS": int(peers),
            "PACED_LINK": link,
            "PACED_BULK": 1e6,
        }
        names = ",".join(f"paced:{i}" for i in range(devices))
        subprocess.run(
            [BUILD / "bin/pprun", *call, "--device", names],
            env=os.environ | {name: str(value) for name, value in settings.items()},
            check=True,
            capture_output=True,
        )
        events = json.loads(trace.read_text())["traceEvents"]
    events = sorted((e for e in events if e.get("ph") == "X"), key=lambda e: e["ts"])
    figures = [summarise(events, f"paced:{i}", peers) for i in range(devices)]
    return tuple(max(column) / 1e6 for column in zip(*figures, strict=True))


print(f"{'case':36} {'round':>8} {'interior':>9} {'exchange':>9} {'ratio':>6}")
for (name, call), (devices, peers) in itertools.product(
    CALLS.items(), [(2, True), (4, True), (2, False)]
):
    _, interior, exchange = measure(call, devices, peers, FIRST_LINK)
    period, interior, exchange = measure(call, devices, peers, FIRST_LINK * exchange / interior)
    title = f"{name}, {devices} {'peers' if peers else 'through the host'}"
    print(
        f"{title:36} {period * 1e3:5.1f} ms {interior * 1e3:6.1f} ms {exchange * 1e3:6.1f} ms"
        f" {period / max(interior, exchange):6.2f}"
    )
