import random

import pytest

from typedp.noise import source


@pytest.fixture(autouse=True)
def seeded_noise():
    token = source._source.set(source._Source(random.Random(0).randbytes))
    yield
    source._source.reset(token)
