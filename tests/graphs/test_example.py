import re
import runpy
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "sociologist.py"


def write_report(data, out):
    runpy.run_path(str(EXAMPLE))["main"](data, out)
    assert (out / "degrees.png").read_bytes().startswith(b"\x89PNG")
    report = (out / "report.md").read_text()
    return report, [int(count.replace(",", "")) for count in re.findall(r"Friendships: ([\d,]+)", report)]


def test_report_on_a_generated_network(tmp_path):
    report, counts = write_report(tmp_path / "absent", tmp_path)
    assert "generated network" in report and len(counts) == 2


def test_report_on_lastfm(shared_data, tmp_path):
    report, (by_edge, by_node) = write_report(shared_data, tmp_path)
    assert "LastFM" in report
    assert abs(by_edge - 27806) < 30 and abs(by_node - 27806) < 5000
    shares = [int(share) for share in re.findall(r"one country: (\d+)%", report)]
    assert all(abs(share - 87) <= 3 for share in shares) and len(shares) == 2 and "truth may be higher" in report


def test_trust_on_bitcoin_otc(shared_data, tmp_path, capsys):
    runpy.run_path(str(EXAMPLE.with_name("trust.py")))["main"](shared_data, tmp_path / "out.html")
    trust, distrust = re.search(r"2016 +([\d,]+) +([\d,]+)", capsys.readouterr().out).groups()
    assert abs(int(trust.replace(",", "")) - 32029) < 200 and abs(int(distrust.replace(",", "")) - 3563) < 100
    page = (tmp_path / "out.html").read_text()
    assert "Edges between each two labels" in page and "Community 5: " in page
