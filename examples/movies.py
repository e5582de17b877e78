"""The most-watched film, the top ten and their mean ratings. The unit is a user, with all of their ratings.

    python examples/movies.py [PATH_TO_ratings.csv]

The real table is MovieLens (Harper and Konstan 2015), with its public catalogue, movies.csv, in the same folder.
Without its path, the ratings are generated. The small MovieLens has only 610 users, hence the large epsilon.
"""

import csv
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import typedp as dp
from typedp.stats import Aggregates, Mean


class Rating(dp.Schema):
    user: dp.Col[int] = dp.column("userId")
    film: dp.Col[int] = dp.column("movieId")
    stars: dp.Col[float] = dp.column("rating")


@dp.analysis(epsilon=5)
def charts(ratings: dp.UserTable[Rating], films: Sequence[int]) -> tuple[int, Aggregates[int]]:
    # A user adds at most 1 to each film, which is all that a choice needs. No rating has to be dropped.
    viewers = ratings.count_users_by(Rating.film, films)
    most_watched = dp.exponential(viewers, epsilon=0.5)
    top_ten = dp.top_k(viewers, 10, epsilon=2)

    # The ten are public now, so a user's ten rows can all go to them.
    of_top_ten = ratings.where(Rating.film.is_in(top_ten)).limit_by(Rating.film, keys_per_user=10, rows_per_key=1)
    stars = {"stars": Mean(Rating.stars.clip(0.5, 5))}
    return most_watched, dp.stats.aggregate(of_top_ten, Rating.film, top_ten, stars, epsilon=2.5)


def real(path: Path) -> tuple[dp.UserTable[Rating], dict[int, str]]:
    catalogue = path.with_name(path.name.replace("ratings", "movies"))
    if catalogue == path or not catalogue.is_file():
        sys.exit(f'The catalogue must lie beside {path}, with "movies" for "ratings" in its name')
    with catalogue.open(encoding="utf-8", newline="") as lines:
        titles = {int(film["movieId"]): film["title"] for film in csv.DictReader(lines)}
    return dp.read_table(path, Rating, user=Rating.user), titles


def generated(users: int = 2000, films: int = 300) -> tuple[dp.UserTable[Rating], dict[int, str]]:
    random = np.random.default_rng(0)
    user, film = np.nonzero(random.random((users, films)) < 3 / (4 + np.arange(films)))
    stars = np.clip(np.round(2 * random.normal(random.uniform(3, 4.5, films)[film])) / 2, 0.5, 5)
    ratings = dp.table({"userId": user, "movieId": film, "rating": stars}, Rating, user=Rating.user)
    return ratings, {film: f"Film {film}" for film in range(films)}


if __name__ == "__main__":
    if len(sys.argv) == 1:
        print("These ratings are generated. Give the path of MovieLens' ratings.csv for real ones.\n")
    ratings, titles = real(Path(sys.argv[1])) if len(sys.argv) > 1 else generated()
    most_watched, top_ten = dp.Budget(epsilon=5).run(charts, ratings, list(titles))
    print(f"Most watched: {titles[most_watched]}\n")
    for film, found in top_ten.items():
        low, high = found["stars"].interval() or (0.5, 5)
        print(f"{found['stars']:.1f} stars ({low:.1f} to {high:.1f})  {titles[film]}")
