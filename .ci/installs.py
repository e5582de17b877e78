"""Install the committed tree in each way, and use it from outside the checkout: installs.py [PYTHON ...]

Each way must run the main job and reject a known leak. With several interpreters, the ways and the
oldest and newest dependencies are tried on each.
"""

import json
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
LEAK = """import typedp as dp

@dp.analysis(epsilon=1)
def leak(friends: dp.Graph[dp.Edge]) -> None:
    print(friends.edge_count())
"""


def run(*command: str | Path, cwd: Path, status: int = 0) -> str:
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    if done.returncode != status:
        sys.exit(f"{' '.join(map(str, command))} ended with {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


def use(tools: Path, work: Path) -> None:
    (work / "leak.py").write_text(LEAK)
    (work / "mypy.ini").write_text("[mypy]\nplugins = typedp.mypy_plugin\n")
    (work / "mypy_plugin.py").write_text("")  # a user's file of this name must not shadow the plugin
    (work / "study.py").write_text((ROOT / "examples" / "quickstart.py").read_text())
    run(tools / "python", ROOT / "examples" / "make_data.py", ".", cwd=work)
    for name, data, key, truth in (
        ("payroll", "people.csv", "adults", 4500),
        ("friendships", "friends.txt", "edges", 9970),
    ):
        result = json.loads(run(tools / "typedp", "run", "--output", "json", f"study.py:{name}", data, cwd=work))[
            "result"
        ]
        if abs(result[key] - truth) > 200:
            sys.exit(f"{name} gave {result}")
    run(tools / "typedp", "explain", "dp-leak", cwd=work)
    run(tools / "typedp", "run", "--report", "out.html", "study.py:payroll", "people.csv", cwd=work)
    for checker in ([tools / "typedp", "check"], [tools / "mypy"]):
        if "[dp-leak]" not in run(*checker, "leak.py", cwd=work, status=1):
            sys.exit(f"{checker[0].name} did not report the leak")


def main() -> None:
    oldest = [needed.replace(">=", "==") for needed in PROJECT["dependencies"]]
    for python in sys.argv[1:] or [sys.executable]:
        with tempfile.TemporaryDirectory() as name:
            scratch, tools = Path(name), Path(name, "venv", "bin")
            run("git", "clone", "--quiet", ROOT, "clone", cwd=scratch)
            run(python, "-m", "venv", "venv", cwd=scratch)
            pip = (tools / "python", "-m", "pip")
            run(*pip, "install", "build", cwd=scratch)
            run(
                tools / "python", "-m", "build", "--outdir", "dist", "clone", cwd=scratch
            )  # the wheel comes from the sdist
            wheel = next(scratch.glob("dist/*.whl"))
            ways: dict[str, list[str | Path]] = {
                "wheel": [wheel],
                "git URL": [f"git+{(scratch / 'clone').as_uri()}"],
                "editable": ["--editable", "clone"],
                "wheel, oldest mypy": [wheel, *(pin for pin in oldest if pin.startswith("mypy"))],
            }
            if python == sys.executable and sys.version_info < (3, 13):  # the oldest have no wheels for later Pythons
                ways["wheel, oldest dependencies"] = [wheel, *oldest]
            for number, (way, arguments) in enumerate(ways.items()):
                run(*pip, "uninstall", "--yes", "typedp", cwd=scratch)
                run(*pip, "install", *arguments, cwd=scratch)
                (work := scratch / f"work{number}").mkdir()
                use(tools, work)
                versions = (run(tools / tool, "--version", cwd=work).strip() for tool in ("python", "mypy"))
                print(f"ok: {way} ({', '.join(versions)})", flush=True)


if __name__ == "__main__":
    main()
