"""A perceptron that sees its data only through noisy sums, as in SuLQ (Blum, Dwork, McSherry and Nissim 2005).

Each round asks for the sum of the rows that the current weights get wrong, and moves toward it.
"""

import numpy as np

import typedp as dp


class Patient(dp.Schema):
    pressure: dp.Col[float]
    glucose: dp.Col[float]
    ill: dp.Col[bool]


@dp.analysis(rho="1 / (2 * sigma**2)")
def noisy_sum(patients: dp.Table[Patient], query: dp.Col[float, Patient], sigma: float) -> float:
    """SuLQ's one primitive: the sum of a bounded function of each row, plus Gaussian noise."""
    return dp.gaussian(patients.sum(query.clip(-1.0, 1.0)), sigma=sigma)


@dp.analysis(rho="4 * rounds / (2 * sigma**2)")
def perceptron(patients: dp.Table[Patient], rounds: int, sigma: float) -> list[float]:
    sign = Patient.ill.if_else(1.0, -1.0)
    signed = (sign, sign * Patient.pressure, sign * Patient.glucose)
    weights = [0.0, 0.0, 0.0]
    for done in range(rounds):
        is_wrong = dp.dot(signed, weights) <= 0
        mistakes = noisy_sum(patients, is_wrong, sigma)
        if mistakes < 5 * sigma:  # too few to tell from the noise
            break
        pulls = [noisy_sum(patients, is_wrong * column, sigma) for column in signed]
        weights = [weight + pull / mistakes / (1 + done) for weight, pull in zip(weights, pulls, strict=True)]
    return weights


if __name__ == "__main__":
    pressure, glucose = np.random.default_rng(0).uniform(-1, 1, (2, 20_000))
    ill = pressure + 2 * glucose > 0.5
    patients = dp.table({"pressure": pressure, "glucose": glucose, "ill": ill}, Patient)

    bias, for_pressure, for_glucose = dp.Budget(rho=0.15).run(perceptron, patients, rounds=30, sigma=20)
    print("Generated patients are ill if pressure + 2.00 * glucose > 0.50")
    print(f"The perceptron says so if     pressure + {for_glucose / for_pressure:.2f} * glucose", end=" ")
    print(f"> {-bias / for_pressure:.2f}")
