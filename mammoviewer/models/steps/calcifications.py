"""The step that finds clusters of calcifications."""

from mammoviewer.models.steps.step import Step

STEPS: tuple[Step, ...] = ()
