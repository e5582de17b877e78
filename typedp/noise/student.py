"""Student's t and Cauchy variates, rounded exactly to an integer."""

from typedp.algebra.amounts import Amount, exact, read_amount, whole
from typedp.noise.lazy import LazyUniform
from typedp.noise.source import noiseless, randbits

_MOST_DEGREES = 1000  # the test of a point raises integers to this power


def rounded_student_t(centre: Amount, scale: Amount, *, degrees: int) -> int:
    """The integer nearest to centre + scale * T, for an ideal real T with Student's t law. One degree gives Cauchy's.

    Why: if (u, v) is uniform in the region u**2 <= f(v / u), then v / u has a density proportional to f. Here
    f(z) = (1 + z**2 / d)**(-(d + 1) / 2), and the region's upper half lies in [0, 1] x [0, 2]. Bits of u and v are
    drawn until every point of their box is on one side of the boundary, and then until all round the same way.
    """
    middle, spread = exact(centre, "the centre"), read_amount(scale, "the scale")
    degrees = whole(degrees, "degrees", most=_MOST_DEGREES)
    if not spread or noiseless():
        return round(middle)
    u, half_v = _point_in_region(degrees)
    spread *= 2 if randbits(1) else -2
    while True:
        if u.prefix:
            nearest = round(middle + spread * half_v.prefix / (u.prefix + 1))
            if nearest == round(middle + spread * (half_v.prefix + 1) / u.prefix):
                return nearest
        u.refine()
        half_v.refine()


def _point_in_region(d: int) -> tuple[LazyUniform, LazyUniform]:
    """u and v / 2 with (d u**2 + v**2)**(d + 1) <= d**(d + 1) u**(2d - 2). Both sides grow with u and v."""
    u, half_v = LazyUniform(), LazyUniform()
    while True:
        u.refine()
        half_v.refine()
        left_low, left_high = ((d * (u.prefix + e) ** 2 + 4 * (half_v.prefix + e) ** 2) ** (d + 1) for e in (0, 1))
        right_low, right_high = (d ** (d + 1) * (u.prefix + e) ** (2 * d - 2) << 4 * u.bits for e in (0, 1))
        if left_high <= right_low:
            return u, half_v
        if left_low > right_high:
            u, half_v = LazyUniform(), LazyUniform()
