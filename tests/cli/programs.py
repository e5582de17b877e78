from pathlib import Path
from textwrap import dedent

HEAD = """\
import typedp as dp

class Person(dp.Schema):
    age: dp.Col[int]
    income: dp.Col[float]
"""


def write(path, text=""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(dedent(text), encoding="utf-8")


def program(path, text):
    write(path, HEAD + dedent(text))
