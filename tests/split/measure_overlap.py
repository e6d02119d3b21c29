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
CALLS = {
    "fused stencil": [
        HERE / "../../apps/examples/heat.stencil",
        *["run", "steps=240", "u=random:1600x512"],
    ],
    "unfused C": [
        HERE / "kernels/loops.c",
        *["driven", "n=1600", "m=512", "steps=60", "a=random:1600x512", "b=zeros:1600x512"],
    ],
}


def measure(call: list, devices: int, peers: bool, link: float) -> tuple[float, float, float]:
    """The median seconds of a round, of its interior and of its exchange, for the second device."""
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder) / "trace.json"
        settings = {
            "PP_PLUGIN_PATH": BUILD / "tests/paced",
            "PP_TRACE": trace,
            "PP_TUNING": "off",
            "PACED_DEVICES": devices,
            "PACED_SLOWDOWN": 60,
            "PACED_PEERS": int(peers),
            "PACED_LINK": link,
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
    own = [e for e in events if e["args"].get("device") == "paced:1"]
    launches = [e for e in own if e["cat"] == "launch"]
    largest = max(e["args"]["bytes"] for e in launches)
    interiors = [e for e in launches if e["args"]["bytes"] > largest / 2][2:]
    rounds = list(itertools.pairwise(e["ts"] for e in interiors))
    # Without peers, the host makes all devices' copies in turn.
    copies = [e for e in (own if peers else events) if e["cat"] in COPIES]
    moved = sum(e["args"]["bytes"] for e in copies if rounds[0][0] <= e["ts"] < rounds[-1][1])
    return (
        statistics.median(end - start for start, end in rounds) / 1e6,
        statistics.median(e["dur"] for e in interiors) / 1e6,
        moved / len(rounds) / link,
    )


print(f"{'case':36} {'round':>8} {'interior':>9} {'exchange':>9} {'ratio':>6}")
for (name, call), (devices, peers) in itertools.product(
    CALLS.items(), [(2, True), (4, True), (2, False)]
):
    _, interior, exchange = measure(call, devices, peers, 1e9)
    period, interior, exchange = measure(call, devices, peers, 1e9 * exchange / interior)
    title = f"{name}, {devices} {'peers' if peers else 'through the host'}"
    print(
        f"{title:36} {period * 1e3:5.1f} ms {interior * 1e3:6.1f} ms {exchange * 1e3:6.1f} ms"
        f" {period / max(interior, exchange):6.2f}"
    )
