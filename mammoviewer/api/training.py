"""Training a recipe on a project, and evaluating a recipe or a trained model."""

from collections.abc import Iterable

from mammoviewer.api.arguments import AnyPath, as_path, converted
from mammoviewer.api.boundary import public
from mammoviewer.api.projects import store_of
from mammoviewer.jobs.workers import with_workers
from mammoviewer.models import train as training
from mammoviewer.models.evaluation import protocols, trained
from mammoviewer.models.evaluation.report import report_file, write_report
from mammoviewer.models.evaluation.result import Evaluation
from mammoviewer.models.library import find_model, find_recipe
from mammoviewer.models.model_file import Card
from mammoviewer.models.run import Run
from mammoviewer.progress import Progress, silent


@public
def train(
    project: AnyPath,
    recipe: AnyPath,
    task: str,
    output: AnyPath,
    *,
    split: str = "",
    reader: str = "",
    start_from: AnyPath | None = None,
    description: str = "",
    credit: str = "",
    seed: int = 0,
    device: str = "",
    workers: int = 0,
    scheduler: str = "",
    allow_download: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Card:
    """Train a recipe on a project's cases, and write a model file.

    Parameters
    ----------
    project : path, or an open project
    recipe : str or path
        A name that `mammoviewer recipes` lists, or a TOML file.
    task : str
        One of the recipe's tasks, such as "malignancy". A recipe that learns any classes also
        takes "column:NAME", "attribute:NAME" and "class".
    output : path
        The model file. It is written whole or not at all.
    split : str
        Train on this split only, such as "train". The figures then come from the split "test",
        if there is one, and else from patients who are held out.
    reader : str
        Whose readings are the truth. By default the consensus, or an image's only reading.
    start_from : str or path, optional
        The name or file of a model to fine-tune, as with `--from`. The figures then hold a
        `comparison` with it on the same patients.
    description, credit : str
        What the card says of the training data, and whom it credits for them.
    seed : int
        The same seed gives the same model on the CPU.
    device : {"auto", "cpu", "cuda", "mps"}, optional
        By default the saved setting.
    workers : int
        Compute features in this many processes, on Dask.
    scheduler : str
        Or on the Dask cluster with this address.
    allow_download : bool
        Allow the download of a pretrained backbone.
    overwrite : bool
        Replace a file that is no model. A project or an input is never replaced.
    progress : callable
        Called with the share done, from 0 to 1, and a line of text.

    Returns
    -------
    Card
        With `path`, `classes`, `data`, the held-out `figures`, and `performance` in words.
        `unsettled` has a line for each image that was left out as its truth is in doubt.

    Raises
    ------
    UserError
        For a wrong name or option, too few cases, or a file in the way.
    """
    run = Run.checked(
        progress, seed, device, may_download=allow_download, elsewhere=bool(scheduler)
    )
    with store_of(project) as store, with_workers(run, workers, scheduler) as run:
        return training.train(
            store,
            find_recipe(_name(recipe)),
            task,
            as_path(output),
            run,
            split=split,
            reader=reader,
            start_from=find_model(_name(start_from)) if start_from else None,
            description=description,
            credit=credit,
            overwrite=overwrite,
        )


@public
def evaluate(
    project: AnyPath,
    recipe: AnyPath,
    task: str,
    *,
    protocol: str = "patient",
    folds: int = protocols.FOLDS,
    split: str = "",
    reader: str = "",
    by: str | Iterable[str] = (),
    shuffle_labels: bool = False,
    report: AnyPath | None = None,
    seed: int = 0,
    device: str = "",
    workers: int = 0,
    scheduler: str = "",
    allow_download: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Evaluation:
    """Measure a recipe on a project's cases, by default in folds by patient.

    Parameters
    ----------
    project, recipe, task, reader, seed, device, workers, scheduler, allow_download, progress
        As for `train`.
    protocol : {"patient", "split", "paper"}
        Folds by patient, the data's own training and test split, or the optimistic procedure
        of the recipe's paper.
    folds : int
        How many folds by patient, from 2 to 20.
    split : str
        Use only this split of the data. Under the protocol "split", train on it.
    by : str or list of str
        Also give the figures for each value of these own columns, or of "side", "view" or
        "density", under `figures["by"]`.
    shuffle_labels : bool
        Permute the truth at random. An honest protocol then gives chance.
    report : path, optional
        Also write an HTML report with plots.
    overwrite : bool
        Let the report replace a file that is no report. A project or an input is never replaced.

    Returns
    -------
    Evaluation
        With `figures` as `evaluate --json` prints them, `curves`, the result of each of the
        `cases`, and a line for each `unsettled` image.

    Raises
    ------
    UserError
        For a wrong name or option, too few cases, or a file in the way.
    """
    run = Run.checked(
        progress, seed, device, may_download=allow_download, elsewhere=bool(scheduler)
    )
    path, chosen = as_path(project), find_recipe(_name(recipe))
    output = report_file(as_path(report), path, [chosen.path], overwrite) if report else None
    with store_of(path) as store, with_workers(run, workers, scheduler) as run:
        result = protocols.evaluate(
            store,
            chosen,
            task,
            run,
            protocol=protocol,
            shuffle=shuffle_labels,
            reader=reader,
            split=split,
            folds=folds,
            by=_columns(by),
        )
    if output:
        write_report(output, result)
    return result


@public
def evaluate_model(
    project: AnyPath,
    model: AnyPath,
    task: str = "",
    *,
    against: AnyPath | None = None,
    split: str = "",
    reader: str = "",
    by: str | Iterable[str] = (),
    report: AnyPath | None = None,
    seed: int = 0,
    device: str = "",
    workers: int = 0,
    scheduler: str = "",
    allow_download: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Evaluation:
    """Measure a trained model on a project's cases, with no training.

    Patients whom the model or an ancestor saw are left out. If it saw them all, or if that
    cannot be known, `figures["optimistic"]` is true.

    Parameters
    ----------
    project, reader, by, report, seed, device, workers, scheduler, allow_download, overwrite
        As for `evaluate`.
    model : str or path
        A name that `mammoviewer models` lists, a model file, or a recipe that needs no training.
    task : str
        By default the model's own. "column:NAME" takes a classifier's truth from that column.
    against : str or path, optional
        A second model. `figures["comparison"]` has its figures on the same cases, the difference
        with its interval, and a verdict.
    split : str
        Use only this split of the data, such as "test".
    progress : callable
        Called with the share done, from 0 to 1, and a line of text.

    Returns
    -------
    Evaluation
        As from `evaluate`.

    Raises
    ------
    UserError
        For a wrong name or option, classes that the model does not know, or a file in the way.
    """
    run = Run.checked(
        progress, seed, device, may_download=allow_download, elsewhere=bool(scheduler)
    )
    path, own = as_path(project), find_model(_name(model))
    other = find_model(_name(against)) if against else None
    output = report_file(as_path(report), path, [own, other], overwrite) if report else None
    with store_of(path) as store, with_workers(run, workers, scheduler) as run:
        result = trained.evaluate_model(
            store, own, task, run, split=split, reader=reader, against=other, by=_columns(by)
        )
    if output:
        write_report(output, result)
    return result


def _columns(by: str | Iterable[str]) -> list[str]:
    names = by if isinstance(by, Iterable) and not isinstance(by, str) else [by]
    return [converted("by", name, str) for name in names]


def _name(value: AnyPath) -> str:
    return value if isinstance(value, str) and not value.startswith("~") else str(as_path(value))
