"""A dark theme for dark rooms, with overlay colours that colour-blind readers can tell apart."""

from PySide6.QtGui import QColor, QFont, QIcon, QPalette
from PySide6.QtWidgets import QApplication

BACKGROUND = "#15171a"
PANEL = "#1c1f23"
FIELD = "#262a30"
BORDER = "#353a42"
TEXT = "#d3d7dd"
MUTED = "#8d949e"
ACCENT = "#56b4e9"
HIGHLIGHT = "#24506b"
WARNING = "#e69f00"

# From Okabe and Ito's palette.
FINDING = "#56b4e9"
SELECTED = "#f0e442"
MODEL = "#e69f00"
"""Always dashed, so that a model's outline never looks like a person's."""
PREVIEW = "#00c795"
MEASURE = "#e8e8e8"
OTHERS = ("#cc79a7", "#00c795", "#d55e00", "#9d9dff", "#f5f5f5")

_STYLE = f"""
QToolTip {{ background: {FIELD}; color: {TEXT}; border: 1px solid {BORDER}; padding: 4px; }}
QMenuBar {{ background: {BACKGROUND}; }}
QMenuBar::item {{ padding: 4px 9px; }}
QMenuBar::item:selected, QMenu::item:selected {{ background: {HIGHLIGHT}; }}
QMenu {{ background: {FIELD}; border: 1px solid #4a5058; }}
QMenu::separator {{ height: 1px; background: #4a5058; margin: 3px 6px; }}
QToolBar {{ background: {PANEL}; border: 0; border-bottom: 1px solid {BORDER}; spacing: 1px;
    padding: 2px 4px; }}
QToolBar::separator {{ background: {BORDER}; width: 1px; margin: 6px 5px; }}
QToolButton {{ border: 0; border-radius: 4px; padding: 4px; }}
QToolBarExtension {{ background: {ACCENT}; padding: 0; }}
QToolButton:hover {{ background: {BORDER}; }}
QToolButton:checked {{ background: {HIGHLIGHT}; }}
QToolButton#workspace {{ padding: 4px 8px; color: {MUTED}; }}
QToolButton#workspace:checked {{ color: #ffffff; }}
QPushButton {{ background: {FIELD}; border: 1px solid {BORDER}; border-radius: 4px;
    padding: 5px 10px; }}
QPushButton:hover, QPushButton:focus {{ border-color: {ACCENT}; }}
QPushButton:default, QPushButton:checked, QPushButton[primary="true"] {{ background: {HIGHLIGHT}; }}
QPushButton:disabled {{ background: {PANEL}; color: #5c626b; }}
QCheckBox::indicator:unchecked, QRadioButton::indicator:unchecked,
QAbstractItemView::indicator:unchecked {{ border: 1px solid #666d78; background: {FIELD}; }}
QRadioButton::indicator:unchecked {{ border-radius: 6px; }}
QAbstractItemView {{ border: 1px solid {BORDER}; outline: 0; }}
QHeaderView {{ border: 0; }}
QHeaderView::section {{ background: {PANEL}; color: {MUTED}; border: 0;
    border-bottom: 1px solid {BORDER}; padding: 3px 6px; }}
QSplitter::handle {{ background: {BORDER}; }}
QStatusBar {{ background: {BACKGROUND}; color: {MUTED}; }}
QStatusBar::item {{ border: 0; }}
QScrollArea {{ border: 0; }}
QProgressBar {{ background: {FIELD}; border: 0; border-radius: 3px; text-align: center; }}
QProgressBar::chunk {{ background: #2f7fae; border-radius: 3px; }}
QSlider::groove:horizontal {{ height: 4px; background: {BORDER}; border-radius: 2px; }}
QSlider::handle:horizontal {{ width: 12px; margin: -5px 0; border-radius: 6px;
    background: {ACCENT}; }}
QSlider::handle:horizontal:disabled {{ background: #5c626b; }}
QLabel[role="muted"] {{ color: {MUTED}; }}
QLabel[role="heading"] {{ color: {MUTED}; font-weight: 600; padding-top: 6px; }}
QLabel[role="warning"] {{ color: {WARNING}; }}
"""


def apply(app: QApplication) -> None:
    if app.property("base_font") is not None:
        return
    app.setProperty("base_font", app.font())
    app.setStyle("Fusion")
    role, palette = QPalette.ColorRole, QPalette(QColor(FIELD), QColor(PANEL))
    colours = {
        role.Window: PANEL,
        role.Base: BACKGROUND,
        role.AlternateBase: PANEL,
        role.Button: FIELD,
        role.Highlight: HIGHLIGHT,
        role.HighlightedText: "#ffffff",
        role.PlaceholderText: MUTED,
        role.Link: ACCENT,
        role.Accent: ACCENT,
    }
    for part, colour in colours.items():
        palette.setColor(part, QColor(colour))
    for part in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(part, QColor(TEXT))
        palette.setColor(QPalette.ColorGroup.Disabled, part, QColor("#5c626b"))
    app.setPalette(palette)
    app.setStyleSheet(_STYLE)


def scale_type(app: QApplication, factor: float) -> None:
    font = QFont(app.property("base_font"))
    font.setPointSizeF(font.pointSizeF() * factor)
    app.setFont(font)
    app.setStyleSheet(_STYLE)  # Widgets under a style sheet take a new font only this way.


def icon(name: str, colour: str = TEXT) -> QIcon:
    """A Material Design icon, such as `magnify`."""
    import qtawesome  # Slow to import, and not needed for the first image.

    return qtawesome.icon(f"mdi6.{name}", color=colour, color_disabled="#4a5058")
