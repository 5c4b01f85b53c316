"""The case list."""

from mammoviewer.gui.bench import Bench
from mammoviewer.gui.features.cases.view import CaseList


def install(bench: Bench) -> None:
    cases = bench.parts["cases"] = CaseList(bench)
    bench.window.sidebar.addWidget(cases)
