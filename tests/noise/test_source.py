import random
import subprocess
import sys
import threading

import numpy as np

from tests.noise.fit import seeded
from typedp import noise
from typedp.noise import source

FORKS = """
import os
from typedp import noise
noise.discrete_laplace(2**50, 3)
for _ in range(3):
    if not os.fork():
        os.write(1, f"{noise.discrete_laplace(2**50)} {noise.discrete_laplace(2**50, 3)[0]} ".encode())
        os._exit(0)
    os.wait()
"""


def test_seeding_other_generators_has_no_effect():
    def draw():
        random.seed(0)
        np.random.seed(0)
        return noise.discrete_laplace(2**60), noise.discrete_laplace(2**50, 1)[0]

    assert len({*draw(), *draw()}) == 4


def test_forked_workers_share_no_noise():
    draws = subprocess.run([sys.executable, "-c", FORKS], capture_output=True, text=True, check=True).stdout.split()
    assert len(set(draws)) == 6


def test_a_substitute_source_stays_in_its_thread_and_ends_with_its_block():
    elsewhere = []
    for _ in range(2):
        with seeded():
            thread = threading.Thread(target=lambda: elsewhere.append(source.randbits(128)))
            thread.start()
            thread.join()
        elsewhere.append(source.randbits(128))
    assert len(set(elsewhere)) == 4


def test_bits_cover_their_range():
    with seeded():
        assert {source.randbits(3) for _ in range(200)} == set(range(8))
        assert {source.randbelow(5) for _ in range(200)} == set(range(5))
    assert source.randbits(0) == source.randbelow(1) == 0
