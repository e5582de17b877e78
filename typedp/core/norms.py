"""The norms in which a bound can hold. A bound in a larger norm also holds in a smaller one."""


class LInf:
    """No cell moves by more than the bound."""


class L2(LInf):
    """The cells move by at most the bound in Euclidean distance."""


class L1(L2):
    """The moves of all cells add up to at most the bound."""


NAME_OF_NORM: dict[object, str] = {L1: "l1", L2: "l2", LInf: "linf"}
