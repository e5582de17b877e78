import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.untrusted.releases import needs_bubblewrap

EXAMPLES = Path(__file__).parents[2] / "examples"
ESTIMATES = {"fuzz": 2, "airavat": 3, "gupt": 2}


def output_of(name):
    done = subprocess.run([sys.executable, EXAMPLES / f"{name}.py"], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


@needs_bubblewrap
def test_examples_print_their_estimates_and_nothing_from_the_analyst():
    with ThreadPoolExecutor(len(ESTIMATES)) as pool:  # they mostly wait
        outputs = dict(zip(ESTIMATES, pool.map(output_of, ESTIMATES), strict=True))
    assert {name: output.count("Estimate(") for name, output in outputs.items()} == ESTIMATES
    assert "customer 7" not in outputs["airavat"]
