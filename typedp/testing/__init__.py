"""Tools to test analyses. They take only data that was marked as test data here, and never a budget or a ledger."""

from typedp.testing.auditing import Audit, audit
from typedp.testing.judging import Fidelity, judge
from typedp.testing.marking import graph, sensitive, table
from typedp.testing.replaying import Replay, replay
from typedp.testing.running import peek, run_noiseless, run_seeded

__all__ = [
    "Audit",
    "Fidelity",
    "Replay",
    "audit",
    "graph",
    "judge",
    "peek",
    "replay",
    "run_noiseless",
    "run_seeded",
    "sensitive",
    "table",
]
