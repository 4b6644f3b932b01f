"""Usage: spills.py LOG. Fails if a kernel of the benchmark spills registers.

LOG is Ninja's output for a build with -Xptxas=-v. An object's last report counts.
"""

import re
import subprocess
import sys
from pathlib import Path

REPORT = re.compile(r"Function properties for (\S+)\s+\d+ bytes stack frame, (\d+) bytes spill stores")


def spilled_bytes(log: str) -> dict[str, int]:
    parts = re.split(r"Building \w+ object (\S+)", log)
    outputs = dict(zip(parts[1::2], parts[2::2]))
    return {
        name: int(spilled)
        for path, output in outputs.items()
        if path.startswith("bench/")
        for name, spilled in REPORT.findall(output)
    }


def main() -> int:
    kernels = spilled_bytes(Path(sys.argv[1]).read_text(errors="replace"))
    if not kernels:
        print("The log has no report for the benchmark. Remove the build folder and run the stage again.")
        return 1
    spilling = {name: spilled for name, spilled in kernels.items() if spilled > 0}
    for name, spilled in spilling.items():
        readable = subprocess.check_output(["c++filt", name], text=True).strip()
        print(f"{spilled} bytes: {re.sub(r'marchkit::(detail::)?', '', readable)}")
    print(f"{len(spilling)} of {len(kernels)} kernels spill")
    return 1 if spilling else 0


if __name__ == "__main__":
    sys.exit(main())
