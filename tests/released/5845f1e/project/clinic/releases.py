"""What is published each month."""

from datetime import date, timedelta

import typedp as dp
from clinic.config import CONFIG
from clinic.schema import Visit


def month_of(day: date) -> dp.Col[bool, Visit]:
    first = day.replace(day=1)
    return (Visit.day >= first) & (Visit.day < (first + timedelta(31)).replace(day=1))


@dp.analysis(epsilon=CONFIG.monthly_epsilon)
def monthly(visits: dp.UserTable[Visit], month: date) -> dict[str, dict[str, float]]:
    limited = visits.where(month_of(month)).limit_by(
        Visit.clinic, keys_per_user=CONFIG.clinics_per_patient, rows_per_key=CONFIG.visits_per_clinic
    )
    counts = limited.count_by(Visit.clinic, CONFIG.clinics)
    bills = limited.sum_by(Visit.clinic, CONFIG.clinics, Visit.bill.clip(0, CONFIG.max_bill))
    seen = dp.laplace(counts, epsilon=CONFIG.monthly_epsilon / 2)
    billed = dp.laplace(bills, epsilon=CONFIG.monthly_epsilon / 2)
    return {clinic: {"visits": seen[clinic], "billed": billed[clinic]} for clinic in CONFIG.clinics}
