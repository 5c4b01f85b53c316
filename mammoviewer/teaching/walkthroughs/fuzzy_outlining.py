"""The fuzzy-masses method from the region to the mass's outline."""

import numpy as np

from mammoviewer.methods.enhance import ENHANCERS
from mammoviewer.methods.enhance.fusion import Fusion, OwaGenetic
from mammoviewer.methods.enhance.fuzzy_sets import Orthopair
from mammoviewer.methods.histogram import Histogram
from mammoviewer.methods.parameters import Parameter
from mammoviewer.methods.segment import thresholds
from mammoviewer.methods.segment.mass import EnhancedRoi, Mass, enhance_roi, threshold_roi
from mammoviewer.methods.segment.regions import largest_region
from mammoviewer.methods.segment.thresholds import THRESHOLDS
from mammoviewer.teaching.plots import BarChart, Chart, ImagePlot, Plot, Series, Slide
from mammoviewer.teaching.walkthroughs.breast_image import BreastImage
from mammoviewer.teaching.walkthroughs.regions import (
    MARGIN,
    cluster_chart,
    histogram_series,
    outlined,
)
from mammoviewer.teaching.walkthroughs.stage import MethodStage, StageInputs

_X = np.linspace(0, 1, 200)
_GENERATIONS = 20


def enhanced(inputs: StageInputs, breast: BreastImage) -> EnhancedRoi:
    values, tissue = breast.region(inputs["margin"])
    given = inputs.chosen(ENHANCERS[inputs["enhancer"]].parameters)
    return enhance_roi(values, inputs["enhancer"], tissue=tissue, values=given)


def mass_of(inputs: StageInputs, breast: BreastImage) -> Mass:
    given = inputs.chosen(THRESHOLDS[inputs["threshold"]].parameters)
    return threshold_roi(enhanced(inputs, breast), inputs["threshold"], values=given)


def scaled_grey(roi: EnhancedRoi) -> tuple[np.ndarray, Histogram]:
    """x, and its histogram."""
    x = Histogram.of(roi.grey, roi.tissue).scaled(roi.grey)
    return x, Histogram.of(x, roi.tissue)


def _enhance(inputs: StageInputs) -> Slide:
    enhancer, roi = ENHANCERS[inputs["enhancer"]], enhanced(inputs, inputs.breast)
    x, histogram = scaled_grey(roi)
    series = [histogram_series(histogram, 0.6)]
    if isinstance(enhancer, Orthopair):
        inside = enhancer.membership(_X, roi.values["strength"])
        outside = enhancer.non_membership(_X, roi.values["strength"])
        series += [
            Series("membership m", _X, inside, "green", "dashes"),
            Series("non-membership", _X, outside, "pink", "dashes"),
            Series("hesitation", _X, 1 - inside - outside, "orange", "dashes"),
        ]
    elif isinstance(enhancer, Fusion):
        ranked = enhancer.ranked(histogram, roi.values)(_X).T
        series += [Series("b₁ to b₅", _X, each, "green", "dashes") for each in ranked]
    else:
        series.append(Series("membership x", _X, _X, "green", "dashes"))
    series.append(Series("output y", _X, enhancer.curve(histogram, **roi.values)(_X)))
    chart = Chart("Membership curves", "Grey level x", series, y_range=(0, 1))
    spreads = (each[roi.tissue].std() if histogram.total else 0 for each in (x, roi.enhanced))
    return Slide(
        [ImagePlot("Before", x), chart, ImagePlot(enhancer.title, roi.enhanced)],
        "The standard deviation goes from {:.2f} to {:.2f}.".format(*spreads),
        enhancer.formula,
        roi.values,
    )


def _evolve(inputs: StageInputs) -> Slide:
    chosen = ENHANCERS[inputs["enhancer"]]
    enhancer = chosen if chosen.searched else ENHANCERS["lh-xww"]
    x, histogram = scaled_grey(enhanced(inputs, inputs.breast))
    values, evolution = enhancer.search(histogram, inputs["seed"])
    if evolution is None:
        return Slide(
            [ImagePlot("The region", x)], "The region is flat: there is nothing to search."
        )
    reached = inputs["generation"] * enhancer.generations // _GENERATIONS
    genes, scores = evolution.genes[reached - 1], evolution.fitness[:reached]
    best = dict(zip((p.name for p in enhancer.searched), genes[scores[-1].argmax()], strict=True))
    values |= {name: float(value) for name, value in best.items()}
    population: Plot
    if isinstance(enhancer, OwaGenetic):
        weights = enumerate(enhancer.weights(values).tolist(), 1)
        population = BarChart("The fittest weights", [(f"w{i}", w, "blue") for i, w in weights])
    else:
        (gene,) = enhancer.searched
        grid = np.interp(_X, (0, 1), np.array([gene.low, gene.high], float))
        landscape = Series("every value", grid, enhancer.fitness(histogram)(grid[:, None]))
        dots = Series("population", genes[:, 0], scores[-1], "orange", "dots")
        population = Chart(
            f"Generation {reached}", gene.name.capitalize(), [landscape, dots], "Fitness"
        )
    steps, means = np.arange(1, reached + 1), evolution.fitness.mean(1)
    lines = [Series("best", steps, scores.max(1)), Series("mean", steps, means[:reached], "orange")]
    top, spare = evolution.fitness.max(), 0.05 * (evolution.fitness.max() - means.min())
    history = Chart(
        "Convergence",
        "Generation",
        lines,
        "Fitness",
        x_range=(1, enhancer.generations),
        y_range=(means.min() - spare, top + spare),
    )
    aside = f"{chosen.title} has nothing to evolve, so this is the adaptive hedge. "
    aside *= not chosen.searched
    return Slide(
        [
            population,
            history,
            ImagePlot("The fittest's result", enhancer.curve(histogram, **values)(x)),
        ],
        f"{aside}The best fitness after {reached} generations is {scores.max():.4f}.",
        f"Fitness: {enhancer.fitness_title.lower()}",
    )


def _criterion(inputs: StageInputs, mass: Mass) -> Chart:
    name, histogram, rule = inputs["threshold"], mass.histogram, {"T": mass.level}
    given = inputs.chosen(THRESHOLDS[name].parameters)
    if name == "fcm":
        return cluster_chart(histogram, given.get("fuzziness", 2.0))
    if name == "global":
        steps = thresholds.global_steps(histogram, **given)
        moves = [
            Series("", np.arange(len(steps)), steps, "blue", style) for style in ("line", "dots")
        ]
        return Chart("T settles", "Step", moves, "T")
    if name == "type-2":
        curve = Series("", histogram.levels, thresholds.ultrafuzziness(histogram, **given))
        return Chart("Ultrafuzziness", "T", [curve], rules=rule)
    curve = Series("", thresholds.gaps(histogram), thresholds.between_class_variance(histogram))
    return Chart("Variance between the classes", "T", [curve], rules=rule)


def _threshold(inputs: StageInputs) -> Slide:
    mass, method = mass_of(inputs, inputs.breast), THRESHOLDS[inputs["threshold"]]
    series = [histogram_series(mass.histogram)]
    if method.name == "type-2":
        given, peak = inputs.chosen(method.parameters), float(np.clip(mass.level, 1e-6, 1 - 1e-6))
        rising, falling = _X / peak, (1 - _X) / (1 - peak)
        mu = np.minimum(rising ** given.get("alpha", 2), falling ** given.get("beta", 2))
        series += [
            Series("upper, μ^¼", _X, mu**0.25, "green"),
            Series("lower, μ⁴", _X, mu**4, "pink"),
        ]
    plots: list[Plot] = [Chart("Histogram", "Enhanced level", series, rules={"T": mass.level})]
    if not mass.histogram.is_flat:
        plots.append(_criterion(inputs, mass))
    share = mass.foreground.sum() / max(mass.tissue.sum(), 1)
    return Slide(
        [*plots, ImagePlot("At or above T", mass.enhanced, tint=0.6 * mass.foreground)],
        f"T = {mass.level:.3f} keeps {share:.0%} of the region.",
        method.formula,
    )


def _solid(inputs: StageInputs) -> Slide:
    mass = mass_of(inputs, inputs.breast)
    largest = largest_region(mass.foreground)
    dropped, filled = (mass.foreground & ~largest).sum(), (mass.mask & ~largest).sum()
    return Slide(
        [
            ImagePlot("Thresholded", 0.8 * mass.foreground),
            ImagePlot(
                "Largest region, holes in orange", 0.8 * largest, tint=1.0 * (mass.mask ^ largest)
            ),
            outlined("The mass", scaled_grey(mass)[0], mass.mask),
        ],
        f"{dropped} stray pixels are dropped and {filled} are filled in.",
    )


STAGES = (
    MethodStage(
        "Enhance",
        "",
        "Each grey level, scaled to x from 0 to 1, is read as a degree of being bright. A curve "
        "then pushes the degrees apart. The intuitionistic, Pythagorean and Fermatean sets also "
        "keep a degree of not being bright; what is left between the two is hesitation. The "
        "paper does not give these curves, so all but the square are partly our stand-ins.",
        _enhance,
        (Parameter("enhancer", "lh-xww", choices=tuple(ENHANCERS)),),
        {name: enhancer.parameters for name, enhancer in ENHANCERS.items()},
    ),
    MethodStage(
        "Genetic algorithm",
        "",
        "The curve's parameters are found anew for every region. Twenty-four candidates start "
        "spread out. The fitter ones breed, their children are nudged at random, and the best "
        "always survives. Press Play to watch the population gather on the peak.",
        _evolve,
        (
            Parameter("generation", 3, 1, _GENERATIONS, help="Fusion takes three at a step."),
            Parameter("seed", 0, 0, 20, help="Another seed takes another way to the same peak."),
        ),
        played="generation",
    ),
    MethodStage(
        "Threshold",
        "",
        "One level T parts mass from background. Each method has its own criterion for the best "
        "T, and needs only the histogram to find it. Where the criterion has a flat top or two "
        "peaks, a small change in the region moves the outline far.",
        _threshold,
        (Parameter("threshold", "otsu", choices=tuple(THRESHOLDS)),),
        {name: threshold.parameters for name, threshold in THRESHOLDS.items()},
    ),
    MethodStage(
        "One solid region",
        "mass = the largest connected region, with its holes filled",
        "A threshold knows nothing of place, so it also keeps bright tissue elsewhere. Only the "
        "largest piece is taken to be the mass. Dense tissue that touches the mass stays in.",
        _solid,
        (MARGIN,),
    ),
)
