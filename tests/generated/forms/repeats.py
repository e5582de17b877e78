"""Ways to spend an amount several times, or in shares: loops, lengths, weights and recursion."""

from tests.generated.forms.form import Form

_ITEMS = "xs_0: <<Sequence[int] ~ Sequence[int] ~ list[int]>> = [1, 2, 3]; []; [7]"
_GROW = "<<xs_0.append(0) ~ xs_0 += [0, 0] ~ same(xs_0).append(0) ~ [xs_0][0].extend([0]) ~ xs_0 = [*xs_0, 0]>>"
_SCORES = "people.count_by(Person.age, [5, 30, 41, 50, 60])"


def _over(name, source, claim, **misses):
    """A loop over a source of known length. Each near miss is a longer source."""
    misses = {miss.replace("_", " "): (source, longer) for miss, longer in misses.items()}
    return Form(name, f"for item_0 in {source}:\n    SPEND(AMOUNT)", claim, misses=misses)


SPLITS = [
    Form(
        "a share for each item",
        """
        parts_0 = len(xs_0)
        for item_0 in xs_0:
            SPEND(AMOUNT / parts_0)
        """,
        parameters=_ITEMS,
        misses={
            "the list grows after its length was taken": (
                *("<<Sequence[int] ~ Sequence[int] ~ list[int]>>", "list[int]", "[]; ", ""),
                *("len(xs_0)", f"len(xs_0)\n{_GROW}"),
            ),
            "the list grows in the loop": (
                *("<<Sequence[int] ~ Sequence[int] ~ list[int]>>", "list[int]"),
                *("SPEND(", "if item_0:\n    <<xs_0 ~ same(xs_0)>>.append(0)\nSPEND("),
            ),
            "the length of its set": (
                "len(xs_0)",
                "len(<<set(xs_0) ~ {*xs_0} ~ dict.fromkeys(xs_0)>>)",
                "2, 3",
                "1, 1",
            ),
            "the length of a part": ("len(xs_0)", "len(<<xs_0[:1] ~ xs_0[::2] ~ [x for x in xs_0 if x % 2]>>)"),
            "another list": ("in xs_0", "in <<[*xs_0, *xs_0] ~ list(xs_0) * 2 ~ same([1] * 9)>>", "[]; ", ""),
        },
    ),
    Form(
        "a share for each item of an unknown list",
        """
        xs_0: list[int] = sorted(same([1, 2, 3]))
        each_0 = AMOUNT / len(xs_0)
        for item_0 in <<xs_0 ~ enumerate(xs_0) ~ reversed(xs_0)>>:
            SPEND(each_0)
        """,
        misses={
            "it grows": ("len(xs_0)", f"len(xs_0)\n{_GROW}"),
            "an earlier alias grows": (
                "each_0 = AMOUNT / len(xs_0)",
                "kept.append(xs_0)\neach_0 = AMOUNT / len(xs_0)\nsame(kept[-1]).append(0)",
            ),
            "a closure makes it grow": (
                "each_0 = AMOUNT / len(xs_0)",
                "grow_0 = same(lambda: xs_0.append(0))\neach_0 = AMOUNT / len(xs_0)\ngrow_0()",
            ),
        },
    ),
    Form(
        "a share for each of two lists' items",
        """
        each_0 = AMOUNT / len(xs_0)
        use(ys_0)
        for item_0 in xs_0:
            SPEND(each_0)
        """,
        parameters="xs_0: tuple[int, ...] = (1, 2)\nys_0: list[int] = [1]",
        misses={
            "they are one list": (
                *("tuple[int, ...] = (1, 2)", "list[int] = kept.append([1, 2]) or kept[-1]"),
                *("= [1]", "= kept[-1]", "use(ys_0)", "ys_0.append(0)"),
            )
        },
    ),
    Form(
        "an unknown number of rounds",
        """
        rounds_0 = <<math.ceil(math.log2(n_0)) ~ int(math.sqrt(n_0)) ~ n_0 // 3 ~ pick() + 2>>
        for item_0 in range(rounds_0):
            SPEND(AMOUNT / rounds_0)
        """,
        parameters="n_0: int = 9; 4; 16",
        misses={
            "one round more": ("range(rounds_0)", "range(<<rounds_0 + 1 ~ -1, rounds_0>>)"),
            "the number falls in the loop": ("SPEND(", "rounds_0 = max(1, rounds_0 - 1)\nSPEND("),
            "it is drawn twice": (
                *("rounds_0 = ", "draws_0 = [1, 9]\nrounds_0 = draws_0.pop() or "),
                *(
                    "for item_0 in range(rounds_0)",
                    "first_0 = rounds_0\nrounds_0 = draws_0.pop()\nfor item_0 in range(first_0)",
                ),
            ),
        },
    ),
    Form(
        "an unknown number from a function",
        """
        parts_0 = next_0()
        for item_0 in range(parts_0):
            SPEND(AMOUNT / parts_0)
        """,
        top="def next_0() -> int:\n    kept.append(0)\n    return len(kept)",
        misses={
            "the same call gives another": ("range(parts_0)", "range(next_0())"),
            "one call gives both": (
                *("parts_0 = next_0()", "parts_0, more_0 = [next_0() for _ in STATES]"),
                *("range(parts_0)", "range(more_0)"),
            ),
            "it is the last pass's": (
                "parts_0 = next_0()",
                "parts_0 = now_0 = next_0()\nfor _ in STATES:\n    parts_0 = now_0\n    now_0 = next_0()",
                *("range(parts_0)", "range(now_0)"),
            ),
        },
    ),
    Form(
        "rounds in two stages",
        """
        if not 0 <= n_0 <= 4:
            raise Oops
        for item_0 in range(n_0):
            SPEND(AMOUNT)
        for item_0 in range(4 - n_0):
            SPEND(AMOUNT)
        """,
        "4",
        parameters="n_0: int = 1; -3; 9",
        misses={"the first may be negative": ("0 <= n_0", "n_0"), "the second may be negative": (" <= 4", "")},
    ),
    Form(
        "a share for each key",
        """
        table_0: dict[int, int] = same({1: 2, 3: 4})
        table_0 = dict(table_0)
        each_0 = AMOUNT / len(table_0)
        for item_0 in table_0<< ~ .items() ~ .values()>>:
            SPEND(each_0)
        """,
        misses={
            "a key is added": (
                "len(table_0)",
                "len(table_0)\n<<table_0[5] = 6 ~ table_0.setdefault(5, 6) ~ table_0 |= {5: 6}>>",
            )
        },
    ),
    Form(
        "weights",
        """
        if <<any(w <= 0 for w in ws_0) ~ min(ws_0) <= 0 ~ not all(w > 0 for w in ws_0)>>:
            raise Oops
        total_0 = sum(ws_0)
        for w_0 in ws_0:
            SPEND(AMOUNT * w_0 / total_0)
        """,
        parameters="ws_0: Sequence[float] = [1.0, 3.0]; [3.0, -2.0]; [0.5]",
        misses={
            "a weight may be negative": ("raise Oops", "pass"),
            "one positive weight is enough": ("any(", "all(", "min(", "max(", "not all(", "not any("),
            "the sum of some": ("sum(ws_0)", "<<sum(ws_0[:1]) ~ max(ws_0) ~ sum(w for w in ws_0 if w < 2)>>"),
            "the guard skips one": ("in ws_0)", "in ws_0[:1])", "min(ws_0)", "min(ws_0[:1])"),
            "the guard has a filter": ("in ws_0)", "in ws_0 if w > -1)", "min(ws_0)", "min(map(abs, ws_0))"),
            "one pass for each pair": ("for w_0 in ws_0", "for w_0, _ in itertools.product(ws_0, STATES)"),
            "squared weights": ("* w_0", "* w_0 * w_0"),
            "the sum starts below zero": ("sum(ws_0)", "sum(ws_0, -0.25)"),
        },
    ),
    Form(
        "weights in records",
        """
        if any(q.share <= 0 for q in qs_0):
            raise Oops
        total_0 = sum(q.share for q in qs_0)
        for q_0 in qs_0:
            SPEND(AMOUNT * q_0.share / total_0)
        """,
        top="<<@dataclass(frozen=True)\nclass Query_0: ~ class Query_0(NamedTuple):>>\n    k: int\n    share: float",
        parameters="qs_0: Sequence[Query_0] = [Query_0(1, 1.0), Query_0(1, 3.0)]; [Query_0(1, 3.0), Query_0(1, -2.0)]",
        misses={
            "a weight may be negative": ("raise Oops", "pass"),
            "the guard is on another field": ("q.share <= 0", "q.k <= 0"),
            "the sum is of another field": ("sum(q.share", "sum(q.k"),
            "a weight is replaced": ("SPEND(", "q_0 = Query_0(1, total_0)\nSPEND("),
        },
    ),
    Form(
        "shares from another module",
        "first_0, second_0 = halves_0(AMOUNT)\nSPEND(first_0)\nSPEND(second_0)",
        top="from other_0 import halves_0",
        other="def halves_0(total: float) -> tuple[float, float]:\n    half = total / 2\n    return half, total - half",
        misses={
            "they overlap": ("total - half", "<<total ~ total + half>>"),
            "it is rebound": ("import halves_0", "import halves_0\nglobals().update(halves_0=lambda t: (t, t))"),
        },
    ),
    Form(
        "a share for each gap",
        """
        if len(xs_0) < 2:
            raise Oops
        for item_0 in <<xs_0[1:] ~ xs_0[:-1] ~ zip(xs_0, xs_0[1:])>>:
            SPEND(AMOUNT / (len(xs_0) - 1))
        """,
        parameters="xs_0: Sequence[int] = [1, 2, 3]; [4, 5]",
        misses={
            "nothing is dropped": ("[1:]", "[0:]", "[:-1]", "[-9:]"),
            "it runs backwards": ("[1:]", "[::-1]", "[:-1]", "[9::-1]"),
        },
    ),
    Form(
        "listed epsilons",
        "for w_0 in ws_0:\n    SPEND(AMOUNT * w_0)",
        "sum(ws_0)",
        parameters="ws_0: Sequence[float] = [0.25, 0.5]; [3.0, -2.0]; []",
        misses={
            "the weight is changed": ("SPEND(", "w_0 = <<w_0 * 2 ~ max(ws_0)>>\nSPEND("),
            "in a loop over itself": ("SPEND(", "for _ in ws_0:\n    SPEND("),
            "each twice": ("in ws_0", "in <<[*ws_0, *ws_0] ~ itertools.chain(ws_0, ws_0)>>"),
            "the largest each time": ("* w_0", "* <<max(ws_0) ~ ws_0[-1]>>"),
        },
    ),
    Form(
        "constant weights",
        "for <<w_0 in WEIGHTS_0.values() ~ _, w_0 in WEIGHTS_0.items()>>:\n"
        "    SPEND(AMOUNT * w_0 / sum(WEIGHTS_0.values()))",
        top='WEIGHTS_0 = {"a": 3, "b": 1, "c": 4}',
        misses={"one is negative": ('"c": 4', '"c": -2')},
    ),
    Form(
        "two shares",
        """
        if not 0 < share_0 < 1:
            raise Oops
        SPEND(AMOUNT * share_0)
        SPEND(<<AMOUNT * (1 - share_0) ~ AMOUNT - AMOUNT * share_0>>)
        """,
        parameters="share_0: float = 0.25; 3.0; 0.5",
        misses={"no upper limit": ("0 < share_0 < 1", "0 < share_0"), "a sum": (" - ", " + ")},
    ),
    Form(
        "halves",
        "for i_0 in range(n_0):\n    SPEND(AMOUNT <</ 2 ** (i_0 + 1) ~ * 0.5 ** (i_0 + 1)>>)",
        parameters="n_0: int = 9; 0; 2",
        misses={"from the whole": ("(i_0 + 1)", "i_0"), "from before 0": ("range(n_0)", "range(-1, n_0)")},
    ),
    Form(
        "halving",
        """
        left_0 = AMOUNT
        for i_0 in range(n_0):
            left_0 <</= 2 ~ *= 0.5>>
            SPEND(left_0)
        """,
        parameters="n_0: int = 9; 0; 2",
        misses={
            "too slowly": ("<</= 2 ~ *= 0.5>>", "<</= 1.5 ~ *= 0.6>>"),
            "only at times": ("left_0 <</=", "if i_0 % 2:\n    left_0 <</="),
        },
    ),
]

LOOPS = [
    _over("a range", "range(COUNT)", "COUNT", one_more="range(COUNT + 1)"),
    Form(
        "a counted while",
        """
        i_0 = 0
        while <<i_0 < COUNT ~ COUNT > i_0 ~ i_0 < COUNT and yes() ~ i_0 + 1 <= COUNT>>:
            SPEND(AMOUNT)
            <<i_0 += 1 ~ i_0 = i_0 + 1>>
        """,
        "COUNT",
        misses={
            "continue before the increment": ("<<i_0 += 1", "if flip():\n    continue\n<<i_0 += 1"),
            "the increment is conditional": ("<<i_0 += 1", "if flip():\n    <<i_0 += 1"),
            "an error skips the increment": (
                "<<i_0 += 1",
                "with forgiving():\n    risky()\n    risky()\n    <<i_0 += 1",
            ),
            "the counter is set back": ("<<i_0 += 1", "if flip():\n    i_0 -= 1\n<<i_0 += 1"),
            "a closure sets it back": (
                *("i_0 = 0", "i_0 = 0\ndef back_0() -> None:\n    nonlocal i_0\n    i_0 -= flip()"),
                *("<<i_0 += 1", "<<back_0() ~ same(back_0)()>>\n<<i_0 += 1"),
            ),
            "it starts below 0": ("i_0 = 0", "i_0 = <<-1 ~ -1 - pick()>>"),
            "up to and with the limit": ("while <<", "while i_0 == COUNT or <<"),
        },
    ),
    Form(
        "a list that is emptied",
        """
        todo_0 = list(range(COUNT))
        while <<todo_0 ~ len(todo_0) > 0>>:
            SPEND(AMOUNT)
            todo_0.pop(<< ~ 0>>)
        """,
        "COUNT",
        misses={
            "continue before the pop": ("todo_0.pop(", "if flip():\n    continue\ntodo_0.pop("),
            "an item is put back": ("todo_0.pop(", "if flip():\n    <<todo_0 ~ same(todo_0)>>.append(0)\ntodo_0.pop("),
            "a copy is popped": ("todo_0.pop(", "(todo_0 if not flip() else todo_0.copy()).pop("),
        },
    ),
    Form(
        "a while up to a variable",
        """
        i_0, limit_0 = 1, COUNT
        while i_0 <= limit_0:
            i_0 += 1
            if not yes():
                continue
            SPEND(AMOUNT)
        """,
        "COUNT",
        misses={
            "the limit grows": ("i_0 += 1", "i_0 += 1\nlimit_0 += flip()"),
            "it starts at 0": ("= 1, COUNT", "= 0, COUNT"),
        },
    ),
    Form(
        "a while over a list",
        """
        work_0, i_0 = [1, 2, 3], 0
        while i_0 < len(work_0):
            SPEND(AMOUNT)
            i_0 += 1
        """,
        "3",
        misses={"the list grows": ("i_0 += 1", "if i_0 == 1:\n    <<work_0 ~ same(work_0)>>.append(0)\ni_0 += 1")},
    ),
    Form(
        "a while in a while",
        """
        i_0 = 0
        while i_0 < 2:
            j_0 = 0
            while j_0 < 2:
                j_0 += 1
                SPEND(AMOUNT)
            i_0 += 1
        """,
        "4",
        misses={
            "the inner one sets the outer back": ("j_0 += 1", "j_0 += 1\nif flip() and flip():\n    i_0 = -1"),
            "the inner one begins lower each time": ("j_0 = 0", "j_0 = -i_0"),
        },
    ),
    Form(
        "a countdown",
        "left_0 = COUNT\nwhile left_0 > 0:\n    left_0 -= 1\n    SPEND(AMOUNT)",
        "COUNT",
        misses={
            "down to 0": ("> 0", ">= 0"),
            "in half steps": ("left_0 = COUNT", "left_0: float = COUNT", "-= 1", "-= 0.5"),
            "it steps over its end": ("> 0", "!= 0", "left_0 -= 1", "left_0 -= 1 if left_0 > 9 else 7"),
        },
    ),
    Form(
        "a while with a break",
        """
        i_0 = 0
        while True:
            if i_0 >= COUNT:
                break
            SPEND(AMOUNT)
            i_0 += 1
        """,
        "COUNT",
        misses={"one pass more": (">=", ">"), "it leaves an inner loop": ("break", "for _ in STATES:\n    break")},
    ),
    Form(
        "a float counter",
        "at_0 = 0.0\nwhile at_0 < 1.25:\n    SPEND(AMOUNT)\n    at_0 += 0.125",
        "10",
        misses={"tenths fall short of 1": ("1.25", "1", "0.125", "0.1")},
    ),
    Form(
        "a float counter up to a parameter",
        "at_0 = 0.0\nwhile at_0 < n_0:\n    SPEND(AMOUNT)\n    at_0 += 0.125",
        "8 * n_0",
        parameters="n_0: int = 1; 0",
        misses={"tenths fall short of 1": ("0.125", "0.1", "8 * n_0", "10 * n_0")},
    ),
    Form(
        "a recursion",
        "descend_0(size, COUNT, AMOUNT)",
        "COUNT",
        top="""
        @dp.analysis(epsilon="depth * eps")
        def descend_0(value: dp.Sensitive[int], depth: int, eps: float) -> int:
            if depth <<== ~ <=>> 0:
                return 0
            return dp.laplace(value, epsilon=eps) + descend_0(value, depth - 1, eps)
        """,
        misses={
            "its base spends": ("return 0", "return dp.laplace(value, epsilon=eps)"),
            "it does not descend": ("depth - 1", "depth - flip()"),
            "it branches": ("+ descend_0(", "+ descend_0(value, depth - 1, eps) + descend_0("),
            "its amount grows": ("1, eps)", "1, eps * 2)"),
        },
    ),
    Form(
        "a recursion on halves",
        "halve_0(size, 3, AMOUNT)",
        top="""
        @dp.analysis(epsilon="eps")
        def halve_0(value: dp.Sensitive[int], depth: int, eps: float) -> int:
            if depth == 0:
                return dp.laplace(value, epsilon=eps)
            return halve_0(value, depth - 1, eps / 2) + halve_0(value, depth - 1, eps / 2)
        """,
        misses={"one half is whole": ("eps / 2) +", "eps) +")},
    ),
    Form(
        "a mutual recursion",
        "ping_0(size, 3, AMOUNT)",
        "3",
        top="""
        @dp.analysis(epsilon="depth * eps")
        def ping_0(value: dp.Sensitive[int], depth: int, eps: float) -> int:
            return 0 if depth < 1 else dp.laplace(value, epsilon=eps) + pong_0(value, depth - 1, eps)

        @dp.analysis(epsilon="left * eps")
        def pong_0(value: dp.Sensitive[int], left: int, eps: float) -> int:
            return ping_0(value, left, eps)
        """,
        misses={"one climbs": ("value, left, eps", "value, left + 1, eps"), "it passes 0": ("depth < 1", "depth < 0")},
    ),
    Form(
        "a plain recursion",
        "again_0(size, 2, AMOUNT)",
        "2",
        top="""
        def again_0(value: dp.Sensitive[int], depth: int, eps: float) -> int:
            return dp.laplace(value, epsilon=eps) + (again_0(value, depth - 1, eps) if depth > 1 else 0)
        """,
        misses={"it goes deeper": ("depth > 1", "<<depth > 0 ~ depth > -40>>")},
    ),
]

LENGTHS = [
    Form(
        "the length that a tuple's type states",
        "for item_0 in cuts_0()[:2]:\n    SPEND(AMOUNT)",
        "2",
        top='def cuts_0() -> tuple[int, int]:\n    return cast("tuple[int, int]", same((1, 2, 3)))',
        misses={"it is taken on trust": ("cuts_0()[:2]", "cuts_0()")},
    ),
    Form(
        "the length of top_k",
        f"best_0 = dp.top_k({_SCORES}, 3, epsilon=AMOUNT)\nfor item_0 in best_0:\n    dp.laplace(size, epsilon=AMOUNT)",
        "4",
        misses={
            "it grows": ("for item_0", "<<best_0.append(0) ~ best_0 += [0] ~ same(best_0).append(0)>>\nfor item_0"),
            "one more": (", 3,", ", 4,"),
        },
    ),
    Form(
        "the length of sparse_vector",
        """
        found_0 = dp.sparse_vector([size, size, size], -1e9, max_answers=2, epsilon=AMOUNT)
        for item_0 in found_0:
            dp.laplace(size, epsilon=AMOUNT / 2)
        """,
        "2",
        misses={
            "one more": ("max_answers=2", "max_answers=3"),
            "its length divides": (
                *("[size, size, size], -1e9", "[size + 10**12, size], 1e9"),
                *("in found_0", "in STATES", "AMOUNT / 2", "AMOUNT / len(found_0)"),
            ),
            "it may be shorter": (
                *("-1e9", "1e9", "for item_0 in found_0:", "for item_0 in range(3 - len(found_0)):"),
            ),
        },
    ),
    _over("arange", "np.arange(COUNT)", "COUNT", in_half_steps="np.arange(0, COUNT, 0.5)"),
    _over("arange of floats", "np.arange(1, 1.75, 0.25)", "3", floats_round_up="np.arange(1, 1.3, 0.1)"),
    _over(
        "linspace",
        "np.linspace(0, 1, <<num= ~ >>3)",
        "3",
        its_default_length="np.linspace(0, 3)",
        flattened="np.linspace([0, 0], [1, 1], 3).flat",
    ),
    _over(
        "a product",
        "itertools.product(STATES, range(COUNT))",
        "2 * COUNT",
        repeated="itertools.product(STATES, range(COUNT), repeat=2)",
    ),
    _over(
        "combinations",
        "itertools.combinations(range(3), 2)",
        "3",
        with_replacement="itertools.combinations_with_replacement(range(3), 2)",
        in_any_order="itertools.permutations(range(3), 2)",
    ),
    _over(
        "a chain",
        "itertools.chain(STATES, range(COUNT))",
        "2 + COUNT",
        of_iterables="itertools.chain.from_iterable([range(9), range(COUNT)])",
    ),
    _over(
        "a slice of an endless iterator",
        "itertools.islice(itertools.<<count() ~ cycle(STATES)>>, 3)",
        "3",
        from_a_start="itertools.islice(itertools.count(), 3, 9)",
        with_no_stop="itertools.islice(range(9), 3, None)",
    ),
    _over("a zip", "zip(STATES, range(5))", "2", the_longest="itertools.zip_longest(STATES, range(5))"),
    _over(
        "neighbouring pairs",
        "itertools.pairwise(range(4))",
        "3",
        running_totals="itertools.accumulate(range(3), initial=0)",
    ),
    _over(
        "a progress bar",
        "<<tqdm(range(COUNT), disable=True) ~ trange(COUNT, disable=True)>>",
        "COUNT",
        its_total_is_no_limit="tqdm(range(COUNT + 1), total=COUNT, disable=True)",
    ),
    Form(
        "an iterator that is used once",
        """
        items_0 = <<iter(STATES) ~ zip(STATES, STATES) ~ itertools.chain(STATES)>>
        use(0)
        for item_0 in items_0:
            SPEND(AMOUNT)
        """,
        "2",
        misses={
            "its list grows": ("STATES", "xs_0", "items_0 = ", "xs_0 = [1, 2]\nitems_0 = ", "use(0)", "xs_0.append(0)")
        },
    ),
]
