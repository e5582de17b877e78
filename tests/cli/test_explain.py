import json
import re
from pathlib import Path

import pytest

from tests.cli.programs import write
from typedp.verdicts import MEANINGS

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/errors.md").read_text(encoding="utf-8")


def test_each_wrong_program_gets_its_code_and_each_right_one_passes(typedp):
    (_, head), *blocks = re.findall(r"```python(?: rejected (\S+))?\n(.*?)```", PAGE, re.DOTALL)
    expected = set()
    for (code, wrong), (_, right) in zip(blocks[::2], blocks[1::2], strict=True):
        write(f"wrong_{code[3:].replace('-', '_')}.py", head + wrong)
        write(f"right_{code[3:].replace('-', '_')}.py", head + right)
        expected.add((f"wrong_{code[3:].replace('-', '_')}.py", code))
    rows = map(json.loads, typedp("check", ".", "--max-epsilon", "1", "--output", "json").out.splitlines())
    assert {(row["file"], row["code"]) for row in rows} == expected
    assert {code for _, code in expected} == set(MEANINGS)


@pytest.mark.parametrize("code", MEANINGS)
def test_explain_prints_one_section(typedp, code):
    status, out, _ = typedp("explain", code)
    assert status == 0
    assert out.startswith(f"{code}\n\n{MEANINGS[code]}.")
    assert (out.count("Wrong:"), out.count("Right:"), out.count("```")) == (1, 1, 0)
    assert code in typedp("explain").out
