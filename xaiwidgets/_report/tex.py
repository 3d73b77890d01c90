"""Words and numbers that LaTeX prints as they are."""

from __future__ import annotations

import math
import re

# pdfLaTeX has these letters only in mathematics.
_GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        (  # noqa: SIM905
            "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho "
            "sigma tau upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi "
            "Omega"
        ).split(),
        strict=True,
    )
)
_SYMBOLS = {"∞": "infty", "≤": "leq", "≥": "geq", "≈": "approx", "∇": "nabla"}
_ESCAPES = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "&%$#_{}"},
        **{mark: f"$\\{name}$" for mark, name in (_GREEK | _SYMBOLS).items()},
        # After a line break, these would be read as its options.
        **{mark: f"{{{mark}}}" for mark in "[*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "−": "$-$",
    }
)


def escaped(text: str) -> str:
    one_line = " ".join(text.split()).translate(_ESCAPES)
    return re.sub(r"([-',])(?=\1)", r"\1{}", one_line)  # doubled, these make ligatures


def number(value: float) -> str:
    """Write a value that is not negative, with at least three significant digits."""
    if math.isnan(value):
        return "--"
    if math.isinf(value):
        return r"$\infty$"
    if value and not 1e-4 <= value < 1e6:
        digits, exponent = f"{value:.2e}".split("e")
        return rf"${digits} \times 10^{{{int(exponent)}}}$"
    if value >= 999.5:
        return f"{value:,.0f}".replace(",", r"\,")  # commas part the ends of an interval
    return f"{value:#.3g}".rstrip(".")


def setting(value: float) -> str:
    """Write a value that was chosen, and not measured, with no zeros added."""
    return f"{value:.5g}" if 1e-4 <= value < 99_999 or not value else number(value)
