"""The step that judges a breast's density."""

from mammoviewer.models.steps.step import Step

STEPS: tuple[Step, ...] = ()
