"""Print src/cpu/coefficients.rs: Chebyshev fits behind the vector exp, ln, erf and erfc.

pip install mpmath
python scripts/fit_polynomials.py > src/cpu/coefficients.rs && cargo fmt
"""

from collections.abc import Callable
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]

mp.mp.dps = 60
MARGIN = 1.001  # range reduction rounds, so arguments can pass the ends a little


def emit(name: str, meaning: str, f: Callable[[Any], Any], fits: list[tuple[Any, Any, int]]) -> None:
    """One polynomial for each float type, from its interval and its number of terms."""
    print(f"\n/// {meaning}\npub const {name}: Polynomial = Polynomial {{")
    for field, (low, high, terms) in zip(["single", "double"], fits, strict=True):
        print(f"{field}: &{[float(c) for c in mp.chebyfit(f, [low, high], terms)]},")
    print("};")


def scaled_erfc(u: Any) -> Any:
    x = 3 * (1 + u) / (1 - u)
    return mp.erfc(x) * mp.exp(x * x) * (x + 3)


def main() -> None:
    print("//! Written by `scripts/fit_polynomials.py`.\n")
    print('#![allow(clippy::approx_constant, reason = "the fit for erf starts at 2/√π")]\n')
    print("/// Coefficients, highest power first, for `f32` and for `f64`.")
    print("pub struct Polynomial { pub single: &'static [f64], pub double: &'static [f64] }")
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
    emit(
        "ERFC",
        "`erfc(x) exp(x²) (x + 3)` as a function of `(x - 3) / (x + 3)`, from 0 until erfc underflows.",
        scaled_erfc,
        [(-1, 7.1 / 13.1, 10), (-1, 24.3 / 30.3, 22)],
    )


if __name__ == "__main__":
    main()
