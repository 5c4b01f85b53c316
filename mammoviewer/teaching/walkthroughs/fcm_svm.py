"""The walk-through of fuzzy c-means segmentation, Fourier descriptors and SVMs."""

from dataclasses import replace

import numpy as np

from mammoviewer.errors import Refusal
from mammoviewer.methods.features.components import principal_axes
from mammoviewer.methods.features.fourier import fourier_features, fourier_outline
from mammoviewer.methods.parameters import Parameter
from mammoviewer.methods.segment.grey_clusters import fuzzy_segment
from mammoviewer.methods.segment.mass import Mass, segment_mass
from mammoviewer.methods.segment.regions import boundary
from mammoviewer.teaching.plots import BarChart, Chart, ImagePlot, Series, Slide, closed_line
from mammoviewer.teaching.walkthroughs import phantoms
from mammoviewer.teaching.walkthroughs.breast_image import MM_PER_PIXEL, BreastImage
from mammoviewer.teaching.walkthroughs.phantoms import SVM_FORMULA, SVM_PARAMETERS
from mammoviewer.teaching.walkthroughs.regions import REGION, cluster_chart, outlined
from mammoviewer.teaching.walkthroughs.stage import MethodStage, StageInputs, Walkthrough

_CASES, _MOST_HARMONICS = 72, 30
_CLASSIFIERS: dict[str, tuple[str, tuple[Parameter, ...]]] = {
    "svm": (SVM_FORMULA, SVM_PARAMETERS),
    "bagged-svm": ("The mean of SVMs, each trained on a bootstrap sample", SVM_PARAMETERS),
    "boosted-svm": (
        "A weighted vote of SVMs, each stressing the last one's mistakes",
        SVM_PARAMETERS,
    ),
    "fcm-svm": (
        "An SVM trained on the fuzzy clusters' centres alone",
        (Parameter("clusters", 20, 2, 30),),
    ),
    "fcm-based-svm": (
        "f(x) = Σ wᵢ uᵢ(x) + b, where uᵢ is the membership of cluster i",
        (Parameter("clusters", 4, 1, 12),),
    ),
    "lda": ("δₖ(x) = xᵀ Σ⁻¹ μₖ − ½ μₖᵀ Σ⁻¹ μₖ + log pₖ", ()),
    "random-forest": (
        "The mean of trees that split by Gini impurity",
        (Parameter("leaf", 1, 1, 20),),
    ),
    "network": ("softmax(β σ(W x + b) + β₀)", (Parameter("hidden", 8, 1, 32),)),
    "npmr": ("Multinomial regression, penalised by its weights' singular values", ()),
}


def _mass(inputs: StageInputs, breast: BreastImage) -> Mass:
    values, tissue = breast.region(inputs["margin"])
    given = {"fuzziness": inputs["fuzziness"]}
    return segment_mass(values, "none", "fcm", tissue=tissue, threshold_values=given)


def _clusters(inputs: StageInputs) -> Slide:
    mass = _mass(inputs, inputs.breast)
    if mass.histogram.is_flat:
        raise Refusal("The region is flat, so it has no clusters. Choose another.")
    maps, centres = fuzzy_segment(mass.grey, mass.tissue, fuzziness=inputs["fuzziness"])
    return Slide(
        [
            cluster_chart(mass.histogram, inputs["fuzziness"]),
            ImagePlot("Membership of the bright cluster", maps[-1], heat=True),
            outlined("Its largest region", mass.histogram.scaled(mass.grey), mass.mask),
        ],
        "The centres lie at {:.2f}, {:.2f} and {:.2f}.".format(*centres),
    )


def _amplitudes(row: np.ndarray, series: str) -> np.ndarray:
    """Of each harmonic, in millimetres."""
    waves = row.reshape(-1, 4) if series == "elliptic" else row[1:].reshape(-1, 2)
    return np.linalg.norm(waves, axis=1) * MM_PER_PIXEL


def _harmonics(inputs: StageInputs) -> Slide:
    mass, count, series = _mass(inputs, inputs.breast), inputs["harmonics"], inputs["series"]
    edge, drawn = boundary(mass.mask) + 0.5, fourier_outline(mass.mask, count, series)
    if not len(edge):
        raise Refusal("The region holds no tissue to outline. Choose another.")
    sizes = _amplitudes(fourier_features(mass.mask, _MOST_HARMONICS, series), series)
    order, sizes = np.arange(1, _MOST_HARMONICS + 1), np.log10(np.maximum(sizes, 1e-3))
    spectrum = [
        Series("", order, sizes, "grey"),
        Series("in use", order[:count], sizes[:count], "orange", "dots"),
    ]
    earlier = [
        closed_line(fourier_outline(mass.mask, n, series), colour, f"{n}")
        for n, colour in ((1, "grey"), (4, "blue"), (15, "green"))
    ]
    grey = mass.histogram.scaled(mass.grey)
    miss = np.linalg.norm(edge[:, None] - drawn, axis=2).min(1).mean() * MM_PER_PIXEL
    return Slide(
        [
            ImagePlot(
                f"Up to harmonic {count}",
                0.55 * grey,
                [closed_line(edge, "foreground"), closed_line(drawn, "orange")],
            ),
            Chart("Size of each harmonic", "Harmonic", spectrum, "log₁₀ mm"),
            ImagePlot("Up to 1 (grey), 4 (blue), 15 (green)", 0.3 * grey, earlier),
        ],
        f"The boundary lies {miss:.2f} mm from this curve, on average.",
        "" if series == "elliptic" else "r(θ) = r₀ + Σ aₙ cos nθ + bₙ sin nθ",
    )


def _fourier_rows(inputs: StageInputs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The paper's 15 harmonics of the phantoms, their labels, and those of the open image."""

    def describe(breast: BreastImage) -> np.ndarray:
        return fourier_features(_mass(inputs, breast).mask, 15, inputs["series"])

    own = describe(inputs.breast)
    return *phantoms.mass_features(_CASES, describe, inputs.progress), own


def _components(inputs: StageInputs) -> Slide:
    (rows, labels, own), kept = _fourier_rows(inputs), inputs["components"]
    width = rows.shape[1]
    scores = (np.vstack([rows, own]) - rows.mean(0)) @ principal_axes(rows, 30)
    shares = np.cumsum(scores[:-1].var(0)) / rows.var(0).sum()
    curve = Series("", np.arange(1, len(shares) + 1), shares)
    axes = "Component 1", "Component 2"
    return Slide(
        [
            phantoms.scatter("The first two", scores[:-1, :2], labels, scores[-1, :2], axes),
            Chart(
                "Variance explained", "Components", [curve], rules={"kept": kept}, y_range=(0, 1)
            ),
        ],
        f"{kept} components hold {shares[kept - 1]:.0%} of the variance of {width} coefficients.",
    )


def _classify(inputs: StageInputs) -> Slide:
    from sklearn.decomposition import PCA
    from sklearn.model_selection import cross_val_score
    from sklearn.pipeline import make_pipeline, make_union

    (rows, labels, own), name = _fourier_rows(inputs), inputs["classifier"]
    formula, parameters = _CLASSIFIERS[name]
    sizes = np.array([_amplitudes(row, inputs["series"]) for row in (*rows, own)])
    plane = np.log10(np.column_stack([sizes[:, 1:4].sum(1), sizes[:, 4:].sum(1)]) + 0.01)
    model = phantoms.classifier(name, **inputs.chosen(parameters))
    whole = make_pipeline(make_union("passthrough", PCA(inputs["components"])), model)
    trials = ("all coefficients", whole, rows), ("the two axes", model, plane[:-1])
    bars = [(words, cross_val_score(m, x, labels, cv=6).mean(), "blue") for words, m, x in trials]
    axes = "Harmonics 2 to 4, log₁₀ mm", "Harmonics 5 to 15, log₁₀ mm"
    model.fit(plane[:-1], labels)
    chart = phantoms.scatter("Decision", plane[:-1], labels, plane[-1], axes, model=model)
    if hasattr(model, "centres_"):
        centres = model.centres_ * model.scale_ + model.offset_
        chart = replace(
            chart, series=[*chart.series, Series.through("centres", centres, "green", "star")]
        )
    return Slide(
        [chart, BarChart("Accuracy on the phantoms, six folds", bars, ("chance", 0.5))],
        f"Spiculated: {model.predict_proba(plane[-1:])[0, 1]:.2f}. {phantoms.CAUTION}",
        formula,
    )


WALKTHROUGH = Walkthrough(
    "fcm-svm",
    "FCM and SVM",
    "After Ghosh, Samanta and De la Sen, Computation 9(5), 59 (2021)",
    (
        REGION,
        MethodStage(
            "Fuzzy c-means",
            "uᵢ = 1 / Σₖ (dᵢ / dₖ)^(2 / (m − 1));  vᵢ = Σ uᵢᵐ g / Σ uᵢᵐ",
            "Every pixel belongs a little to each of three clusters of grey level, by its distance "
            "d from their centres v. Memberships and centres are updated in turn until they rest. "
            "The mass is where the bright cluster wins. A fuzziness m near 1 makes the edges hard.",
            _clusters,
            (Parameter("fuzziness", 2.0, 1.2, 4.0),),
        ),
        MethodStage(
            "Fourier outline",
            "x(t) = x₀ + Σ aₙ cos nt + bₙ sin nt;  y(t) = y₀ + Σ cₙ cos nt + dₙ sin nt",
            "Going once round the boundary is periodic, so it is a sum of harmonics. The first "
            "gives the rough size and shape, the next few add lobes, and the high ones spicules. "
            "The paper keeps 15. Press Play to add them one by one.",
            _harmonics,
            (
                Parameter("harmonics", 6, 1, _MOST_HARMONICS),
                Parameter("series", "elliptic", choices=("elliptic", "polar")),
            ),
            played="harmonics",
        ),
        MethodStage(
            "Principal components",
            "X = (A : Y),  Y = (A − mean) P",
            "The coefficients A of phantom masses are turned to the directions P in which they "
            "vary most, and the leading ones are appended. What varies most is size and slant, "
            "which need not be what tells the classes apart.",
            _components,
            (Parameter("components", 10, 1, 30),),
            in_worker=True,
        ),
        MethodStage(
            "Classify",
            "",
            "The paper compares these classifiers on all the coefficients. To draw their "
            "decisions, two sums stand in: the size of the low harmonics and of the high ones. "
            "The bars measure the classifier both ways.",
            _classify,
            (Parameter("classifier", "fcm-based-svm", choices=tuple(_CLASSIFIERS)),),
            {name: parameters for name, (_, parameters) in _CLASSIFIERS.items()},
            in_worker=True,
            predicts=True,
        ),
    ),
)
