"""Write made-up visits to visits.csv. A few patients come very often, and a few bills are very large."""

import random
from pathlib import Path

draw = random.Random(0)
lines = ["patient,day,clinic,bill"]
for patient in range(8000):
    clinic = draw.choice(["east", "north", "west"])
    for _ in range(min(int(draw.paretovariate(1.2)), 60)):
        day = f"2026-{draw.randint(1, 2):02}-{draw.randint(1, 28):02}"
        lines.append(f"{patient},{day},{clinic},{draw.lognormvariate(4.2, 0.6):.2f}")
Path("visits.csv").write_text("\n".join(lines) + "\n")
