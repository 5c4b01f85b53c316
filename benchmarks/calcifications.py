"""The calcification detector beside an untrained filter, on INbreast and mini-MIAS.

python -m benchmarks.calcifications [--no-spacing] [--speed]
"""

import argparse
import time
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from scipy.spatial import KDTree

from benchmarks import study_accuracy
from benchmarks.timing import duration, print_table
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Mark
from mammoviewer.domain.study_result import CALCIFICATIONS
from mammoviewer.imaging.header import Spacing, SpacingBasis
from mammoviewer.imaging.phantom import Lesion, draw_phantom
from mammoviewer.imaging.stack import read_frame
from mammoviewer.models.library import find_model
from mammoviewer.models.predict import load_model
from mammoviewer.models.run import Run
from mammoviewer.models.tasks.detect import Marked, cut_off
from scripts.data_sets import add_data_option
from scripts.manifests import image_of, manifest

SUSPICIOUS, BENIGN, NORMAL, WITH_CANCER = "suspicious", "benign", "normal", "with a cancer"
FILM_RATES = (0.1, 0.25, 0.5, 1)
_IN_AIR = ("mdb212", "mdb214")


@dataclass(frozen=True)
class Digital:
    """An INbreast image. Its calcifications have no place, so only its top score is judged."""

    row: dict

    @property
    def group(self):
        kinds, assessment = self.row["kinds"], int(self.row["birads"][0])
        if "calcification" not in kinds:
            return NORMAL if kinds == "normal" else ""
        if assessment >= 4:
            return SUSPICIOUS if kinds == "calcification" else WITH_CANCER
        return BENIGN if kinds == "calcification" else ""

    @property
    def healthy(self):
        return study_accuracy.is_healthy(self.row)

    @property
    def patient(self):
        return self.row["patient"]

    @property
    def positive(self):
        return self.group == SUSPICIOUS


def digital_images(data):
    return [Digital(row) for row in manifest("INbreast", data)]


def films(data):
    """The normal films and those with a placed cluster: each one's path and circles."""
    circles = {}
    for line in (data / "mini-mias/Info.txt").read_text(encoding="utf-8").splitlines():
        name, _, kind, *rest = [*line.split(), "", "", ""]
        if kind == "NORM":
            circles[name] = []
        elif kind == "CALC" and rest[1].isdigit() and name not in _IN_AIR:
            x, up, radius = map(int, rest[1:4])
            x, y = x + 0.5, 1023.5 - up
            circle = Outline.ellipse(x - radius, y - radius, x + radius, y + radius)
            circles.setdefault(name, []).append(circle)
    return [(data / f"mini-mias/{name}.png", own) for name, own in circles.items()]


def with_spacing(image, mm):
    spacing = Spacing(mm, mm, SpacingBasis.MANIFEST) if mm else None
    return replace(image, header=replace(image.header, spacing=spacing))


def filter_marks(image):
    """The smaller Hessian eigenvalue at 0.15 mm over the noise in 8 mm, summed within 5 mm."""
    mm = image.mm_per_pixel
    smooth = cv2.GaussianBlur(image.values(), (0, 0), 0.15 / mm)
    xx, yy, xy = (cv2.Sobel(smooth, -1, *order, ksize=1) for order in ((2, 0), (0, 2), (1, 1)))
    blob, window = -(xx + yy) / 2 - cv2.magnitude((xx - yy) / 2, xy / 4), (int(8 / mm) | 1,) * 2
    blob -= cv2.blur(blob, window)
    blob /= np.sqrt(np.maximum(cv2.blur(blob**2, window), 0) + 1e-8)
    inner = cv2.erode(image.breast.astype(np.uint8), None, iterations=3, borderValue=0)
    inner = cv2.resize(inner, image.shape[::-1], interpolation=cv2.INTER_NEAREST)
    y, x = np.nonzero((blob > 3.5) & (blob >= cv2.dilate(blob, None)) & (inner > 0))
    places, weights = np.column_stack([x, y]) + 0.5, np.minimum(blob[y, x] - 3.5, 2)
    groups = KDTree(places).query_ball_point(places, 5 / mm)
    sums, marks = np.array([weights[group].sum() for group in groups]), []
    while len(marks) < 8 and sums.any():
        group = groups[best := sums.argmax()]
        marks.append(Mark(*np.average(places[group], 0, weights[group] ** 2), sums[best]))
        sums[np.hypot(*(places - places[best]).T) < 10 / mm] = 0
    return marks


def auc(images, tops, against):
    """Suspicious images against a group's, with the 95 % interval from resampling patients."""
    cases = [
        (i, top) for i, top in zip(images, tops, strict=True) if i.group in (SUSPICIOUS, against)
    ]
    return study_accuracy.auc(*zip(*cases, strict=True))


def in_words(value, interval):
    return f"{value:.2f} ({interval[0]:.2f} to {interval[1]:.2f})"


def found_on_film(marked, rate):
    """The clusters that hold a mark, and all clusters, at `rate` marks a normal film."""
    least = cut_off([film for film in marked if not len(film.masses)], rate)
    clusters = np.concatenate([film.masses for film in marked])
    return int(np.count_nonzero(clusters > least)), len(clusters)


def accuracy(methods, data, spacing):
    images, tops, marked = digital_images(data), [], []
    images = [image for image in images if image.group in (SUSPICIOUS, BENIGN, NORMAL)]
    for each in images:
        image = image_of(each.row) if spacing else read_frame(each.row["path"])
        tops.append([max((m.score for m in find(image)), default=0) for find in methods.values()])
    for path, circles in films(data):
        image = with_spacing(read_frame(path), 0.2 * spacing)
        marked.append([Marked.of(find(image), circles) for find in methods.values()])
    print_table(
        ("", "AUC against normal", "AUC against benign", *(f"Film at {r}" for r in FILM_RATES)),
        (
            (
                name,
                *(in_words(*auc(images, own, group)) for group in (NORMAL, BENIGN)),
                *("{} of {}".format(*found_on_film(film, rate)) for rate in FILM_RATES),
            )
            for name, own, film in zip(
                methods, np.transpose(tops), zip(*marked, strict=True), strict=True
            )
        ),
    )


def speed(methods, data):
    """CPU time on one thread, for a decoded image whose breast mask is known."""
    phantom = draw_phantom(shape=(4096, 3328), lesions=[Lesion("calcifications")]).image
    images = {"Phantom, 0.07 mm": with_spacing(phantom, 0.07)}
    for name in ("ge_essential_rmlo.dcm", "wg04_MG1_J2KI.dcm"):
        images[name] = read_frame(data / "dicom/mg" / name)

    def least(find, image):
        times = []
        for _ in range(3):
            fresh = replace(image)
            _ = fresh.breast
            start = time.process_time()
            find(fresh)
            times.append(time.process_time() - start)
        return duration(min(times))

    print_table(
        ("Image", "Megapixels", *methods),
        (
            (name, f"{image.pixels.size / 1e6:.1f}", *(least(f, image) for f in methods.values()))
            for name, image in images.items()
        ),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-spacing", action="store_true", help="give the images as bare PNGs")
    parser.add_argument("--speed", action="store_true", help="time full-size images instead")
    add_data_option(parser)
    args = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    learner = load_model(find_model(CALCIFICATIONS), Run()).learner
    methods = {
        "Detector": lambda image: learner.predict(image, None, Run.checked(device="cpu")).marks,
        "Untrained filter": filter_marks,
    }
    if args.speed:
        speed(methods, args.data)
    else:
        accuracy(methods, args.data, not args.no_spacing)


if __name__ == "__main__":
    main()
