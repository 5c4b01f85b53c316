"""The quiz. Its panel is built when it is first opened, which keeps launch quick."""

from PySide6.QtWidgets import QWidget

from mammoviewer.gui.application import Application
from mammoviewer.gui.widgets.controls import column


def install(bench: Application) -> None:
    holder, panels = QWidget(), bench.window.panels
    holder.setLayout(layout := column())
    layout.setContentsMargins(0, 0, 0, 0)

    def build() -> None:
        if panels.current == "quiz" and "quiz" not in bench.parts:
            from mammoviewer.gui.panels.quiz.panel import QuizPanel

            panel = bench.parts["quiz"] = QuizPanel(bench)
            layout.addWidget(panel)
            panel.offer()

    panels.changed.connect(build)
    bench.window.add_panel("quiz", "Quiz", "school-outline", holder, 80)
    bench.commands.add("teach.quiz", "Quiz", lambda: panels.choose("quiz"), menu="Teach", order=300)
