"""Generate the made-up table and network that examples/quickstart.py reads: make_data.py [FOLDER]"""

import random
import sys
from pathlib import Path

import networkx as nx

if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "build")
    folder.mkdir(parents=True, exist_ok=True)
    rng = random.Random(0)
    rows = [f"{rng.randint(10, 90)},{rng.lognormvariate(10.5, 0.7):.0f}\n" for _ in range(5000)]
    (folder / "people.csv").write_text("age,income\n" + "".join(rows))
    nx.write_edgelist(nx.powerlaw_cluster_graph(2000, 5, 0.5, seed=0), folder / "friends.txt", data=False)
    print(f"Generated made-up data in {folder}: people.csv (5,000 people) and friends.txt (2,000 nodes)")
