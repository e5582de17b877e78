"""Minibatches blocks. Most near misses make one sum more than the block has steps."""

from tests.generated.forms.form import Form

_SUM = "batches_0.noisy_sum([Person.age], max_norm=1)"


def _block(steps, table="people"):
    return f"with dp.minibatches({table}, rate=0.5, steps={steps}, epsilon=AMOUNT) as batches_0:"


BLOCKS = [
    Form(
        "a sum for each step",
        f"""
        {_block("COUNT + 1", "<<people ~ users>>")}
            for step_0 in range(COUNT + 1):
                {_SUM}
        """,
        misses={
            "a longer loop": ("range(COUNT + 1)", "range(COUNT + 2)"),
            "a sum before the loop": ("for step_0", f"{_SUM}\nfor step_0"),
            "another release": ("for step_0", "dp.laplace(size, epsilon=0.001)\nfor step_0"),
        },
    ),
    Form(
        "sums in a helper",
        f"""
        {_block(3)}
            use([twice_0(batches_0), {_SUM}])
        """,
        top=f"""
        def twice_0(batches_0: dp.Minibatches[Person]) -> object:
            return [{_SUM} for _ in range(2)]
        """,
        misses={
            "it makes three": ("range(2)", "range(3)"),
            "a second call": (f", {_SUM}", ", twice_0(batches_0)"),
        },
    ),
    Form(
        "a sum that is tried again",
        f"""
        {_block(2)}
            try:
                {_SUM}
                raise Oops
            except Oops:
                {_SUM}
        """,
        misses={"the first try is not paid for": ("steps=2", "steps=1")},
    ),
    Form(
        "a block in each pass",
        f"""
        for round_0 in range(2):
            {_block(2)}
                own_0 = batches_0
                for step_0 in range(round_0 + 1):
                    own_0.noisy_sum([Person.age], max_norm=1)
        """,
        "2",
        misses={
            "the last pass is longer": ("round_0 + 1", "round_0 + 2"),
            "the first block's batches": ("own_0 = batches_0", "if not round_0:\n    own_0 = batches_0"),
        },
    ),
]
