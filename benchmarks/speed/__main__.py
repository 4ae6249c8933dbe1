"""Run every speed benchmark, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

for path in sorted(Path(__file__).parent.glob("[a-z]*.py")):
    print(f"## {path.stem}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.speed.{path.stem}"], check=True)
