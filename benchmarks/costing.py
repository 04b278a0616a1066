"""Sets a dry run's estimate beside what the sweep then takes, in a home that must be new.

    python -m benchmarks.costing FOLDER al demo

Processor time is that of the actors, and memory the peak of the private memory and the shares of
mapped files of all the launch's processes. Wall time means something only on an idle machine.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil


def main(folder: str, *arguments: str) -> None:
    Path(folder).mkdir()
    environment = os.environ | {"COREFSWEEP_HOME": folder}
    command = [sys.executable, "-m", "sweeps.cli", *arguments]
    subprocess.run([*command, "--dry-run"], env=environment, check=True)
    started, launch = time.monotonic(), psutil.Popen(command, env=environment)
    seconds: dict[int, float] = {}
    peak = 0
    while launch.poll() is None:
        memory = 0
        with suppress(psutil.Error):
            for process in [launch, *launch.children(recursive=True)]:
                with suppress(psutil.Error):
                    memory += process.memory_full_info().pss
                    if process.pid in seconds or "_Inner" in process.name():
                        seconds[process.pid] = sum(process.cpu_times()[:2])
        peak = max(peak, memory)
        time.sleep(2)
    disk = sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())
    print(
        f"\nmeasured: {time.monotonic() - started:.0f} s, {sum(seconds.values()):.0f} CPU-seconds "
        f"in {len(seconds)} actors, {peak / 1e9:.1f} GB of memory, {disk / 1e6:.0f} MB of disk"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
