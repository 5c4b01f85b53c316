"""The case list, which grows into a worklist: search, filters, progress and a contact sheet."""

from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.cases.marking import Marking
from mammoviewer.gui.panels.cases.view import Worklist


def worklist_of(bench: Application) -> Worklist:
    worklist = bench.parts["cases"]
    assert isinstance(worklist, Worklist)
    return worklist


def install(bench: Application) -> None:
    session, desk, add = bench.session, bench.readers, bench.commands.add
    worklist = bench.parts["cases"] = Worklist(bench)
    bench.window.sidebar.addWidget(worklist)
    marking = bench.parts["marking"] = Marking(bench)

    def working() -> bool:
        return not desk.in_quiz

    def reading() -> bool:
        return bool(session.active) and working()

    def show_filters() -> None:
        bench.window.sidebar.show()
        worklist.fold.setChecked(True)

    done = add(
        "cases.done",
        "Mark as done",
        marking.set_done,
        menu="Curate",
        order=0,
        key="Ctrl+D",
        icon="check-bold",
        toolbar=True,
        checked=False,
        enabled=lambda: working() and marking.on_screen(),
    )
    flag = add(
        "cases.flag",
        "Flag",
        marking.set_flag,
        menu="Curate",
        order=2,
        key="F2",
        checked=False,
        enabled=reading,
    )
    rows = (
        ("next", "Mark as done, and go on", marking.done_and_next, 1, "Ctrl+G", reading),
        (
            "comment",
            "Comment…",
            marking.ask_comment,
            3,
            "F3",
            lambda: reading() and not session.presenting,
        ),
        ("search", "Search the cases", worklist.focus_search, 100, "Ctrl+F", working),
        ("filter", "Filter and sort the cases", show_filters, 101, "", working),
        ("sheet", "Contact sheet…", lambda: _show_sheet(bench), 102, "F4", working),
    )
    for name, text, run, order, key, enabled in rows:
        add(f"cases.{name}", text, run, menu="Curate", order=order, key=key, enabled=enabled)
    bench.commands["cases.next"].setAutoRepeat(False)  # Held down, it would clear unseen cases.

    def follow() -> None:
        done.setChecked(marking.is_done())
        done.setEnabled(working() and bool(marking.on_screen()))

    for signal in (session.document_changed, bench.navigator.hung):
        signal.connect(follow)
    for signal in (session.active_changed, desk.changed, desk.remarked):
        signal.connect(lambda: flag.setChecked(marking.remark().flagged))
    follow()


def _show_sheet(bench: Application) -> None:
    from mammoviewer.gui.panels.cases.sheet import ContactSheet

    sheet = bench.parts.get("contact sheet")
    if not isinstance(sheet, ContactSheet):
        sheet = bench.parts["contact sheet"] = ContactSheet(bench, worklist_of(bench))
    sheet.show()
    sheet.raise_()
    sheet.follow()
