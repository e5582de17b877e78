"""The choices that a privacy officer signs off."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Config:
    clinics: tuple[str, ...]
    clinics_per_patient: int
    visits_per_clinic: int
    max_bill: int
    monthly_epsilon: float
    yearly_epsilon: float


CONFIG = Config(
    clinics=("east", "north", "west"),
    clinics_per_patient=2,
    visits_per_clinic=5,
    max_bill=200,
    monthly_epsilon=1,
    yearly_epsilon=12,
)
