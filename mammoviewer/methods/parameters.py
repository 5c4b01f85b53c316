"""A step's parameters, declared once: recipes are checked and controls are built from these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mammoviewer.errors import UserError

Value = bool | int | float | str


@dataclass(frozen=True)
class Parameter:
    """A named value of its default's type. Numbers have a range, and strings have choices."""

    name: str
    default: Value
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()
    help: str = ""

    def checked(self, value: object) -> Value:
        if isinstance(self.default, bool):
            if isinstance(value, bool):
                return value
        elif isinstance(self.default, str):
            if isinstance(value, str) and (not self.choices or value in self.choices):
                return value
        elif isinstance(value, int | float) and not isinstance(value, bool):
            whole = isinstance(self.default, int)
            in_range = (self.low is None or value >= self.low) and (
                self.high is None or value <= self.high
            )
            if in_range and (not whole or float(value).is_integer()):
                return int(value) if whole else float(value)
        raise UserError(f"{self.name} is {value!r}, but must be {self.valid}")

    @property
    def valid(self) -> str:
        """The valid values, in words."""
        if isinstance(self.default, bool):
            return "true or false"
        if isinstance(self.default, str):
            return "one of " + ", ".join(self.choices) if self.choices else "text"
        words = "a whole number" if isinstance(self.default, int) else "a number"
        if self.low is not None:
            words += f" from {self.low:g}"
        if self.high is not None:
            words += f" up to {self.high:g}"
        return words


def resolve(declared: Sequence[Parameter], given: Mapping[str, object]) -> dict[str, Value]:
    """Check the given values and fill in the defaults."""
    names = [parameter.name for parameter in declared]
    for name in given:
        if name not in names:
            raise UserError(f"{name} is not a parameter; valid: {', '.join(names) or 'none'}")
    return {p.name: p.checked(given.get(p.name, p.default)) for p in declared}
