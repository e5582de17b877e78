"""Exact samplers on the operating system's randomness, for authors of a `@dp.mechanism`.

Each has exactly the distribution that it states. A float parameter means the decimal that it prints as.
"""

from typedp.noise.choice import weighted_index
from typedp.noise.coins import bernoulli, bernoulli_exp, uniform
from typedp.noise.gaussian import discrete_gaussian
from typedp.noise.laplace import discrete_laplace, geometric
from typedp.noise.student import rounded_student_t

__all__ = [
    "bernoulli",
    "bernoulli_exp",
    "discrete_gaussian",
    "discrete_laplace",
    "geometric",
    "rounded_student_t",
    "uniform",
    "weighted_index",
]
