"""Other cases as thumbnails: similar masses, and the training images that decided."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QGridLayout, QToolButton, QWidget

from mammoviewer.domain.finding import Basis, Finding, Kind
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.visibility import Content
from mammoviewer.errors import Refusal
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.state.catalogue import MODEL_JOBS, ModelCatalogue, Purpose
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.jobs import Job
from mammoviewer.gui.state.predictions import PredictionService, subject
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import column, flush, label, menu_text, show_text, tooltip
from mammoviewer.gui.widgets.figures import picture
from mammoviewer.imaging.arrays import Values
from mammoviewer.models.similar import SimilarCase
from mammoviewer.progress import Progress


class _Thumbnails(QWidget):
    """A caption over a grid of pictures, each of which opens its case."""

    def __init__(self, navigator: StudyNavigator, rows: int, columns: int, side: int) -> None:
        super().__init__()
        self._side = side
        self._targets: list[tuple[int, str | None]] = []
        self.caption = label(role="muted")
        self.buttons = [QToolButton() for _ in range(rows * columns)]
        grid = QGridLayout()
        grid.setSpacing(2)
        for index, widget in enumerate(self.buttons):
            widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            widget.setIconSize(QSize(side, side))
            widget.clicked.connect(lambda _, index=index: navigator.open(*self._targets[index]))
            grid.addWidget(widget, *divmod(index, columns))
        self.setLayout(flush(column(self.caption, grid)))

    def _lay_out(self, caption: str, targets: list[tuple[int, str | None]]) -> None:
        self._targets = targets
        show_text(self.caption, caption)
        self.setVisible(bool(caption))
        for index, widget in enumerate(self.buttons):
            widget.setVisible(index < len(targets))

    def _set_picture(self, index: int, greys: np.ndarray) -> None:
        icon = theme.icon("image-off-outline")
        if greys.size:
            keep = Qt.AspectRatioMode.KeepAspectRatio
            smooth, side = Qt.TransformationMode.SmoothTransformation, 2 * self._side
            scaled = picture(greys.astype(np.uint8)).scaled(side, side, keep, smooth)
            icon = QIcon(QPixmap.fromImage(scaled))
        self.buttons[index].setIcon(icon)


class DecidingImages(_Thumbnails):
    """The two training images by which a Hanman classifier decided."""

    def __init__(self, session: Session, navigator: StudyNavigator) -> None:
        super().__init__(navigator, 1, 2, 104)
        self._session = session

    def present(self, cases: list[dict[str, Any]]) -> None:
        session, visibility = self._session, self._session.visibility
        cases = visibility.items(Content.TRUTH, cases)[: len(self.buttons)]
        records = [session.project.images.by_digest(case["digest"]) for case in cases]
        caption = "The two training images that decided" if cases else ""
        self._lay_out(caption, [(record.id if record else 0, None) for record in records])
        session.jobs.cancel_owned(self)
        for index, (case, record) in enumerate(zip(cases, records, strict=True)):
            # A stored map cannot be checked for lettering without its image.
            self._set_picture(index, np.array(visibility.items(Content.IDENTITY, case["picture"])))
            tip = "Its information map. The image itself is not in this project."
            if record:
                tip = f"Open {visibility.label(record).name}"
                session.jobs.start(
                    "Loading a training image",
                    _overview,
                    record,
                    done=partial(self._set_picture, index),
                    failed=lambda _: None,
                    key=f"deciding/{index}",
                    owner=self,
                    quiet=True,
                )
            self.buttons[index].setText(menu_text(case["label"]))
            self.buttons[index].setToolTip(tooltip(tip))


@dataclass
class _Search:
    about: object
    """The outline, the type of finding and the model for which it holds."""
    cases: list[SimilarCase] = field(default_factory=list)
    job: Job | None = None
    problem: str = "The search was stopped."
    """Empty once the search has gone through every case."""
    cause: str = ""
    """Why it failed. It may name a file."""


class SimilarCases(_Thumbnails):
    """The project's masses of known pathology that look most like the selected one."""

    def __init__(
        self,
        session: Session,
        editor: Editor,
        navigator: StudyNavigator,
        catalogue: ModelCatalogue,
        predictions: PredictionService,
    ) -> None:
        super().__init__(navigator, 2, 3, 72)
        self._session, self._editor = session, editor
        self._catalogue, self._predictions = catalogue, predictions
        self._searches: WeakKeyDictionary[Document, dict[str, _Search]] = WeakKeyDictionary()

    def search(self) -> None:
        session, document = self._session, self._session.loaded
        if document is None or (finding := subject(document)) is None:
            return
        if finding.kind not in (Kind.MASS, Kind.UNSPECIFIED):
            raise Refusal(f"This finding's type is {finding.kind}. Only masses can be compared.")
        model, search = self._catalogue.require(Purpose.SCORE_MASS), _Search(self._about(finding))
        self._searches.setdefault(document, {})[finding.id] = search

        def grew(cases: list[SimilarCase]) -> None:
            search.cases = cases
            if cases and self._current(document):
                self._editor.note_model_seen(document)
            self.present(session.loaded)

        def done(cases: list[SimilarCase]) -> None:
            search.problem = ""
            grew(cases)

        def failed(error: Exception) -> None:
            search.problem, search.cause = "The search failed.", str(error)

        def ended() -> None:
            search.job = None
            self.present(session.loaded)

        search.job = session.jobs.start(
            "Finding similar cases",
            MODEL_JOBS + "find_similar",
            *(session.project, model.path, document.record, finding),
            done=done,
            partial=grew,
            failed=failed,
            ended=ended,
            key=f"similar/{document.record.id}/{finding.id}",
            owner=document,
            lane="long",
        )
        self.present(document)

    def present(self, document: Document | None) -> None:
        search = self._current(document) if document else None
        if search is None or document is None or not self._predictions.visible(document, [search]):
            self._lay_out("", [])
            return
        visibility = self._session.visibility
        if search.job:
            caption = "Comparing with the project's cases…"
        elif search.problem:
            caption = f"{search.problem} {visibility.text(search.cause)}".strip()
        elif search.cases:
            caption = "The most similar masses of other patients:"
        else:
            caption = "No other patient in this project has a mass with proven pathology."
        self._lay_out(caption, [(case.record.id, case.finding.id) for case in search.cases])
        for index, (record, finding, similarity, greys) in enumerate(search.cases):
            basis = "basis not recorded" if finding.basis is Basis.UNKNOWN else finding.basis.value
            facts = f"{finding.pathology} ({basis}), likeness {similarity:.2f}"
            self._set_picture(index, greys)
            self.buttons[index].setText(finding.pathology.capitalize())
            self.buttons[index].setToolTip(tooltip(f"{visibility.label(record).name}\n{facts}"))

    def _current(self, document: Document) -> _Search | None:
        """The search for the finding as it now is. It shows other cases' truth."""
        finding = subject(document)
        search = self._searches.get(document, {}).get(finding.id) if finding else None
        if finding and search and search.about == self._about(finding):
            return next(iter(self._session.visibility.items(Content.TRUTH, [search])), None)
        return None

    def _about(self, finding: Finding) -> object:
        model = self._catalogue.chosen(Purpose.SCORE_MASS)
        return finding.outline, finding.kind, model and model.name


def _overview(record: ImageRecord, *, progress: Progress) -> Values:
    image = record.load()
    return image.header.orientation.apply(image.overview * image.text_free_mask * 255)
