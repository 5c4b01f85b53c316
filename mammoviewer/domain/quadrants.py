"""How clock positions and quadrants correspond. The clock is seen when facing the patient."""


def quadrants_at(side: str, hour: int) -> tuple[str, ...]:
    """The lexicon's quadrants that an hour lies in: two at 12, 3, 6 and 9 o'clock."""
    hour = (hour if side == "L" else -hour) % 12
    heights = ("upper",) * (hour <= 3 or hour >= 9) + ("lower",) * (3 <= hour <= 9)
    halves = ("outer",) * (hour <= 6) + ("inner",) * (hour >= 6 or hour == 0)
    return tuple(f"{height} {half}" for height in heights for half in halves)
