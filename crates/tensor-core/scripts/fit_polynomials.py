"""Print src/cpu/math/coefficients.rs: the fits behind the vector functions.

pip install mpmath
python scripts/fit_polynomials.py > src/cpu/math/coefficients.rs && cargo fmt
"""

from collections.abc import Callable
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]

mp.mp.dps = 60
MARGIN = 1.001  # range reduction rounds, so arguments can pass the ends a little


def emit_constants(name: str, meaning: str, single: list[Any], double: list[Any]) -> None:
    print(f"\n/// {meaning}\npub const {name}: Constants = Constants {{")
    print(f"single: &{[float(c) for c in single]}, double: &{[float(c) for c in double]} }};")


def short_parts(value: Any, bits: int) -> list[Any]:
    """Four numbers that add up to `value`. All but the last have at most `bits` bits."""
    parts = []
    for _ in range(3):
        with mp.workprec(bits):
            parts.append(+value)
        value -= parts[-1]
    return [*parts, value]


def emit(name: str, meaning: str, f: Callable[[Any], Any], fits: list[tuple[Any, Any, int]]) -> None:
    """One polynomial for each float type, from its interval and its number of terms."""
    emit_constants(name, meaning, *(mp.chebyfit(f, [low, high], terms) for low, high, terms in fits))


def rational(f: Callable[[Any], Any], end: float, degree: int) -> tuple[list[Any], list[Any]]:
    """P of this degree and Q of the next, with P / Q near `f` from 0 to `end`, and both 1 at 0.

    Least squares on the relative error, divided through by the Q of the round before.
    """
    nodes = [(1 - mp.cos(mp.pi * (i + 0.5) / 200)) / 2 * end / (end + 3) for i in range(200)]
    points = [(x, f(x)) for x in (3 * u / (1 - u) for u in nodes)]
    p, q = [1], [1]
    for _ in range(8):
        rows, targets = [], []
        for x, y in points:
            weight, powers = 1 / (y * mp.polyval(q, x)), [x**power for power in range(degree + 1, 0, -1)]
            rows.append([weight * power for power in powers[1:]] + [-weight * y * power for power in powers])
            targets.append(weight * (y - 1))
        solution = list(mp.qr_solve(mp.matrix(rows), mp.matrix(targets))[0])
        p, q = [*solution[:degree], 1], [*solution[degree:], 1]
    return p, q


def main() -> None:
    print("//! Written by `scripts/fit_polynomials.py`.\n")
    print('#![allow(clippy::approx_constant, reason = "some terms lie near well-known constants")]\n')
    print("/// Numbers for `f32` and for `f64`. A polynomial has its highest power first.")
    print("pub struct Constants { pub single: &'static [f64], pub double: &'static [f64] }")
    r = MARGIN * mp.log(2) / 2
    emit(
        "EXP",
        "`(exp(r) - 1 - r) / r²` for `|r| <= ln(2) / 2`.",
        lambda r: mp.hyp1f1(1, 3, r) / 2,
        [(-r, r, 5), (-r, r, 10)],
    )
    z = MARGIN * ((mp.sqrt(2) - 1) / (mp.sqrt(2) + 1)) ** 2
    emit(
        "LN",
        "`(2 atanh(s) / s - 2) / s²` as a function of `s²`, for `|s| <= (√2 - 1) / (√2 + 1)`.",
        lambda z: (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z,
        [(0, z, 3), (0, z, 7)],
    )
    emit(
        "ERF",
        "`erf(x) / x` as a function of `x²`, for `|x| <= 1/2`.",
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z),
        [(0, 0.25, 5), (0, 0.25, 9)],
    )
    ends_and_degrees = [(10.25, 4), (27.5, 9)]
    single, double = (rational(lambda x: mp.erfc(x) * mp.exp(x * x), *fit) for fit in ends_and_degrees)
    meaning = "Over the next, `erfc(x) exp(x²)` from 0 until erfc underflows."
    emit_constants("ERFC_NUMERATOR", meaning, single[0], double[0])
    emit_constants("ERFC_DENOMINATOR", "See [`ERFC_NUMERATOR`].", single[1], double[1])
    z = (1.01 * mp.pi / 4) ** 2
    emit(
        "SIN",
        "`(sin(r) - r) / r³` as a function of `r²`, for `|r| <= π/4`.",
        lambda z: (mp.sin(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        [(0, z, 3), (0, z, 6)],
    )
    emit(
        "COS",
        "`(cos(r) - 1) / r²` as a function of `r²`, for `|r| <= π/4`.",
        lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
        [(0, z, 4), (0, z, 7)],
    )
    emit(
        "ATAN",
        "`(atan(t) - t) / t³` as a function of `t²`, for `|t| <= 1`.",
        lambda z: (mp.atan(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        [(0, 1, 9), (0, 1, 21)],
    )
    emit_constants(
        "HALF_PI",
        "Parts of π/2 whose products with a number of 13 bits are exact.",
        short_parts(mp.pi / 2, 11),
        short_parts(mp.pi / 2, 40),
    )


if __name__ == "__main__":
    main()
