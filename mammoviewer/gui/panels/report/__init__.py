"""BI-RADS descriptors for each finding, and the study's report."""

from PySide6.QtWidgets import QTabWidget

from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.report.actions import Actions
from mammoviewer.gui.panels.report.finding_form import FindingForm
from mammoviewer.gui.panels.report.study_form import StudyForm


def install(bench: Application) -> None:
    desk = bench.report
    actions = bench.parts["report.actions"] = Actions(bench, desk)
    tabs = QTabWidget(documentMode=True)

    def enter(index: int) -> None:
        bench.window.panels.choose("report")
        tabs.setCurrentIndex(index)
        forms[index].begin()

    def has_study() -> bool:
        return bench.navigator.hanging is not None

    def may_name() -> bool:
        return desk.open and not bench.session.presenting

    for order, (name, text, run, key, enabled) in enumerate(
        (
            ("describe", "Describe the finding", lambda: enter(0), "Ctrl+B", has_study),
            ("assess", "Assess the study", lambda: enter(1), "Ctrl+R", lambda: desk.open),
            ("finish", "Finish the report…", actions.ask_finish, "Ctrl+Shift+R", may_name),
            ("addendum", "Add an addendum…", actions.ask_addendum, "", may_name),
            ("pdf", "Save the report as PDF…", actions.ask_pdf, "Ctrl+P", may_name),
        )
    ):
        bench.commands.add(
            f"report.{name}", text, run, menu="Report", order=order, key=key, enabled=enabled
        )
    add = bench.commands.section("Report", 10, enabled=lambda: bench.session.active)
    add("report.unlock", "Unlock the signed study's findings", bench.report_rules.unlock)
    forms = FindingForm(bench, desk), StudyForm(bench, desk)
    tabs.addTab(forms[0], "Finding")
    tabs.addTab(forms[1], "Study")
    tabs.tabBar().setExpanding(True)
    bench.window.add_panel("report", "Report", "file-document-edit-outline", tabs, 50)
