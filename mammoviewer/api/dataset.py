"""A project's labelled cases as a torch Dataset."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor

from mammoviewer.api.arguments import AnyPath, one_of
from mammoviewer.api.boundary import public
from mammoviewer.api.projects import store_of
from mammoviewer.domain.study import STANDARD_VIEWS, Study
from mammoviewer.errors import UserError
from mammoviewer.models.crop import Crop, breast_box, crop_to_shape, finding_box
from mammoviewer.models.examples import Example
from mammoviewer.models.labelled import gather
from mammoviewer.models.learner import checked, each_example
from mammoviewer.models.run import Run
from mammoviewer.models.tasks import Input, Task, task_named
from mammoviewer.models.tasks.locating import LocatingTask
from mammoviewer.models.tasks.task import Selection
from mammoviewer.progress import Progress, silent
from mammoviewer.project.feature_cache import cached

_MARGIN = 0.2
_LARGEST_SIDE = 8192


class Dataset(torch.utils.data.Dataset):
    """A project's cases for a task, as pairs of a tensor and a target.

    The cases and their truth are those of `train`: an unread image is left out, and so is one
    that models refuse. The project is read once, here, so the data set can go to the workers of
    a `DataLoader`.

    A tensor is float32 from 0 to 1, of 1 x rows x columns, with the chest wall on the left. It
    shows the whole breast, or a region with a fifth of its size round it, stretched to `size`.
    A study has a channel for each of RCC, LCC, RMLO and LMLO, and then as many as the project's
    largest study needs for other views. A missing view is zeros.

    A target is an index into `classes`. For `pixels`, `outline` and `detect` it is an int64
    tensor of rows x columns of such indices, with -1 for pixels that do not count.

    Parameters
    ----------
    project : path, or an open project
    task : str
        Such as "malignancy", or "column:NAME" for an own column.
    split : str, optional
        Only this split of the data, such as "train".
    size : int or (int, int)
        The tensors' rows and columns.
    reader : str
        Whose readings are the truth. By default the consensus, or an image's only reading.
    transform : callable, optional
        Applied to each tensor, and not to the target.
    input : {"region", "image"}, optional
        What a case is, where the task allows both. By default an image for `abnormality`,
        `density` and columns, and else a region.
    progress : callable
        Called with the share done and a line of text, while the images are first checked.

    Attributes
    ----------
    classes : tuple of str
        Those that occur in the project, so every split has the same.
    labels : list of int
        Each item's class, for stratifying; empty where targets are maps.
    groups : list of int
        Each item's patient, for making folds. Patients who share a picture have one number, and
        a patient has the same number in every split.
    image_ids : list of int
        Each item's image in the project; a study's first.
    left_out : dict
        How many cases were left out, for each reason.
    unsettled : list of str
        A line for each image that was left out as its truth is in doubt.
    """

    @public
    def __init__(
        self,
        project: AnyPath,
        task: str,
        *,
        split: str | None = None,
        size: int | tuple[int, int] = 224,
        reader: str = "",
        transform: Callable[[Tensor], Any] | None = None,
        input: str | None = None,
        progress: Progress = silent,
    ) -> None:
        if transform is not None and not callable(transform):
            raise UserError(f"transform must be a function, not {type(transform).__name__}")
        self.task, self.size, self.transform = task, _shape(size), transform
        known, run = task_named(task), Run(progress)
        choices = [known.input] if known.input else [Input.REGION, Input.IMAGE]
        chosen = Input(one_of("input", input or known.input or known.usual_input, choices))
        with store_of(project) as opened:
            data = gather(opened, known, Selection(chosen), reader, run.part(0, 0.5).progress)
        cases = _items(known, data.in_split(split or ""))
        parts = [part for case in cases for part in case.parts]
        self._cases = data.without(each_example(parts, run.part(0.5, 1), _check), cases)
        if not self._cases:
            data.check_enough([], split or "")
        self._channels = max(len(_channels(case)) for case in data.examples)
        numbers = {patient: number for number, patient in enumerate(data.groups)}
        self.classes = data.classes
        self.labels = [self.classes.index(case.label) for case in self._cases if case.label]
        self.groups = [numbers[case.patient] for case in self._cases]
        self.image_ids = [case.record.id for case in self._cases]
        self.left_out, self.unsettled = dict(data.left_out), data.unsettled

    def __len__(self) -> int:
        return len(self._cases)

    def __getitem__(self, index: int) -> tuple[Any, int | Tensor]:
        if torch.utils.data.get_worker_info():
            cv2.setNumThreads(0)  # OpenCV's thread pool does not survive a fork.
        case, task = self._cases[index], task_named(self.task)
        tensor = torch.zeros(self._channels, *self.size)
        for channel, view in enumerate(_channels(case)):
            if view:
                crop = self._crop(view)
                tensor[channel] = torch.from_numpy(crop.values * crop.tissue)
        item = self.transform(tensor) if self.transform else tensor
        if isinstance(task, LocatingTask):
            return item, torch.from_numpy(task.label_map(case, crop, self.classes)).long()
        return item, self.labels[index]

    def _crop(self, example: Example) -> Crop:
        image, outline = example.load()
        if outline is None:
            return crop_to_shape(image, breast_box(image), self.size)
        box = finding_box(outline, _MARGIN)
        least = 5 / image.mm_per_pixel  # A point has no size, so it gets a centimetre.
        return crop_to_shape(
            image, box if box.width and box.height else box.grown(least), self.size
        )


def _shape(size: int | tuple[int, int]) -> tuple[int, int]:
    sides = np.repeat(size, 2) if np.ndim(size) == 0 else np.asarray(size)
    whole = sides.shape == (2,) and sides.dtype.kind in "iuf" and not (sides % 1).any()
    if not (whole and 0 < sides.min() <= sides.max() <= _LARGEST_SIDE):
        raise UserError(
            f"size is {size!r}, but must be one or two whole numbers from 1 to {_LARGEST_SIDE}"
        )
    return int(sides[0]), int(sides[1])


def _items(task: Task, cases: list[Example]) -> list[Example]:
    """A task that outlines a region has an item for each finding."""
    if isinstance(task, LocatingTask) and task.input is Input.REGION:
        return [replace(case, finding=found) for case in cases for found in task.targets(case)]
    return cases


def _check(example: Example) -> None:
    """Raises Refusal as training does. An example that has passed is not read again."""

    def passed() -> dict[str, np.ndarray]:
        checked(example)
        return {}

    cached(example.record.digest, ["checked", example.content], passed)


def _channels(case: Example) -> list[Example | None]:
    if not case.views:
        return [case]
    study = Study(tuple(view.record for view in case.views))
    standard = [
        next((view for view in case.views if view.record is study.view(name)), None)
        for name in STANDARD_VIEWS
    ]
    return [*standard, *(view for view in case.views if view not in standard)]
