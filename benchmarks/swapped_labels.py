"""How many swapped labels the audit finds, and its false alarms, beside its earlier method.

That method judged a finding's description, and its pixels by a quick recipe, each at odds of 9.
The shipped models never saw CBIS-DDSM's test split or mini-MIAS. They leave out its training split.
"""

import random
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from benchmarks.audit_accuracy import SOURCES
from benchmarks.timing import print_table
from mammoviewer.curation.audit.described import out_of_fold_by_description
from mammoviewer.curation.audit.disputes import PATHOLOGY_ODDS, LabelCheck, disputed
from mammoviewer.domain.finding import Pathology
from mammoviewer.domain.reading import Edit
from mammoviewer.exchange.incoming.importing import import_source
from mammoviewer.exchange.incoming.staged import ImportOptions
from mammoviewer.models.evaluation.protocols import out_of_fold
from mammoviewer.models.run import Run
from mammoviewer.project.store import Project

SWAPPED_SHARE = 0.05
OTHER = {Pathology.BENIGN: Pathology.MALIGNANT, Pathology.MALIGNANT: Pathology.BENIGN}


def readings_of(project):
    return [(i, r) for i in project.images.all() for r in project.readings.of_image(i.id)]


def store(project, edits):
    """Gives the edits that take these back."""
    with project.transaction():
        for reading, edit in edits:
            project.readings.apply(reading, edit)
    return [(reading, reading.inverse(edit, "Restore")) for reading, edit in edits]


def swap_pathologies(project, rng, whole_breasts=False):
    groups = defaultdict(list)
    for image, reading in readings_of(project):
        for finding in (f for f in reading.findings if f.pathology in OTHER):
            breast = image.header.patient_id, image.header.side
            groups[breast if whole_breasts else (image.id, finding.id)].append((reading, finding))
    chosen = rng.sample(list(groups.values()), round(SWAPPED_SHARE * len(groups)))
    pairs = [pair for group in chosen for pair in group]
    edits = [(r, Edit("Swap", (replace(f, pathology=OTHER[f.pathology]),))) for r, f in pairs]
    return edits, {(r.image_id, f.id) for r, f in pairs}, sum(map(len, groups.values()))


def swap_breasts(project, rng):
    return swap_pathologies(project, rng, whole_breasts=True)


def swap_densities(project, rng):
    """Each for one of the three other grades."""
    graded = [r for _, r in readings_of(project) if r.summary.density in tuple("1234")]
    edits = []
    for reading in rng.sample(graded, round(SWAPPED_SHARE * len(graded))):
        other = rng.choice("1234".replace(reading.summary.density, ""))
        edits.append((reading, Edit("Swap", summary=replace(reading.summary, density=other))))
    return edits, {(reading.image_id, "") for reading, _ in edits}, len(graded)


def keys(cases):
    return {(case.image_id, case.finding_id) for case in cases}


def pathology_methods(project):
    (check := LabelCheck(project)).pathology(Run())
    described = out_of_fold_by_description(project, None)
    return {
        "earlier": keys(disputed(described) + disputed(out_of_fold(project, "malignancy", Run()))),
        "description at today's odds": keys(disputed(described, PATHOLOGY_ODDS)),
        "today": {key[1:] for key in check.problems},
    }


def density_methods(project):
    (check := LabelCheck(project)).other("density", Run())
    return {"today": {key[1:] for key in check.problems}}


SWAPS = {
    "pathology of a finding": (swap_pathologies, pathology_methods),
    "pathology of a whole breast": (swap_breasts, pathology_methods),
    "density": (swap_densities, density_methods),
}


def measure(name, source, split, swaps, draws):
    with tempfile.TemporaryDirectory() as folder:
        import_source(source, path := Path(folder, "p.mvproj"), ImportOptions())
        with Project(path) as project:
            with project.transaction():
                for image in project.images.all():
                    if split and image.split != split:
                        project.images.remove(image.id)
            for swap in swaps:
                plant, methods = SWAPS[swap]
                found, false, planted, sound = Counter(), Counter(), 0, 0
                for seed in range(draws):
                    edits, swapped, labels = plant(project, random.Random(seed))
                    restoring = store(project, edits)
                    for method, flagged in methods(project).items():
                        found[method] += len(flagged & swapped)
                        false[method] += len(flagged - swapped)
                    planted, sound = planted + len(swapped), sound + labels - len(swapped)
                    store(project, restoring)
                for method, count in found.items():
                    share = f"{count} of {planted} ({count / planted:.0%})"
                    yield name, swap, method, share, f"{false[method] / sound:.1%}"


if __name__ == "__main__":
    first = list(SWAPS)[:1]
    runs = (
        ("CBIS-DDSM, test split", SOURCES["CBIS-DDSM"], "test", SWAPS, 10),
        ("mini-MIAS", SOURCES["mini-MIAS"], "", first, 10),
        ("CBIS-DDSM, all", SOURCES["CBIS-DDSM"], "", first, 1),
    )
    rows = (row for run in runs for row in measure(*run))
    print_table(["Set", "Swapped", "Method", "Found", "False alarms"], rows)
