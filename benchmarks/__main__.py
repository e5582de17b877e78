"""Run the benchmarks beside their peers and print the ratios: python -m benchmarks [NAME ...]"""

import subprocess
import sys

NAMES = (
    "imports",
    "checker",
    "noise",
    "reading",
    "tables",
    "groups",
    "inference",
    "graphs",
    "graph_accuracy",
    "network_speed",
    "network_studies",
    "accuracy",
    "learning",
    "synthesis",
    "ledger",
)

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"There is no benchmark {min(unknown)}. Choose from: {', '.join(NAMES)}")
# Each runs in a process of its own, so that none inherits another's memory or threads.
failed = [
    name for name in sys.argv[1:] or NAMES if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode
]
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
