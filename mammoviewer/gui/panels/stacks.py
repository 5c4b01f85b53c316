"""Reserved for the panel of this name."""


def install() -> None:
    pass
