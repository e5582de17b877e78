"""The data, and who in it is protected."""

from datetime import date

import typedp as dp


class Visit(dp.Schema):
    patient: dp.Col[int] = dp.column(user=True)
    day: dp.Col[date]
    clinic: dp.Col[str]
    bill: dp.Col[float]
