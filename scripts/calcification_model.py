"""The shipped calcification detector."""

import numpy as np

from benchmarks import calcifications as measured
from benchmarks.calcifications import BENIGN, NORMAL, SUSPICIOUS, WITH_CANCER
from mammoviewer.domain.study_result import CALCIFICATIONS
from mammoviewer.imaging.stack import read_frame
from mammoviewer.methods.calcifications.clusters import FEATURES, clusters_of
from mammoviewer.methods.calcifications.rule import Bag, fit_rule, scores
from mammoviewer.models.calcifications import LEAST_SCORE, RULE, features_of
from mammoviewer.models.library import find_recipe
from mammoviewer.models.model_file import Card, TrainingData
from mammoviewer.models.predict import Model
from mammoviewer.models.run import Run
from mammoviewer.models.tasks.calcifications import CLUSTERS
from mammoviewer.models.tasks.detect import Marked, cut_off
from scripts import credits, particle_network
from scripts.manifests import image_of
from scripts.rebuild import Rebuild, ship, shipped_arrays

PRIOR = {
    "particles": 2.5,
    "wider": 1.0,
    "scattered": -1.5,
    "vessel": -1.0,
    "coarse": -1.5,
    "bulk": -1.0,
    "line": -0.5,
    "skin": -3.0,
    "brightness": 1.5,
}
"""The rule's weights at the start. The signs follow BI-RADS; the sizes were chosen on INbreast."""
PRIOR_BIAS, SPREAD = -3.0, 0.15
WEAK = 0.2
"""The weight of an image whose calcifications may be incidental to its cancer."""
DEFAULT_RATE = 0.15
RATES = (0.02, 0.05, 0.1, DEFAULT_RATE, 0.25, 0.5, 1, 2)
DATA = TrainingData(
    "Drawn calcifications in tissue of CBIS-DDSM and CDD-CESM; the score's ten numbers were "
    "fitted on INbreast",
    ". ".join((credits.CBIS_DDSM, credits.CDD_CESM, credits.INBREAST)),
)
LIMITS = (
    "No marks does not mean normal.",
    "Its network learned from drawn calcifications, and has seen no real one.",
    "A score ranks clusters. It is no probability of cancer.",
    "The digital figures rest on four patients with suspicious calcifications, from one machine. "
    "Their images have no marked place, so an image counts as found if it has any mark.",
    "It needs pixels of 0.25 mm or finer, and is not measured on tomosynthesis, synthetic 2D or "
    "magnification views.",
)


def fitted_rule(images, features):
    bags = [
        Bag(own, not image.healthy, WEAK if image.group == WITH_CANCER else 1.0)
        for image, own in zip(images, features, strict=True)
        if image.healthy or image.group in (SUSPICIOUS, WITH_CANCER)
    ]
    return fit_rule(bags, np.array([*(PRIOR[name] for name in FEATURES), PRIOR_BIAS]), SPREAD)


def left_out_scores(images, features):
    """Each image's scores, by a rule that was fitted without its patient."""
    patients = np.array([image.row["patient"] for image in images])
    rules = {}
    for patient in set(patients):
        others = np.flatnonzero(patients != patient)
        rules[patient] = fitted_rule([images[i] for i in others], [features[i] for i in others])
    return [scores(rules[patient], own) for patient, own in zip(patients, features, strict=True)]


def digital_figures(images, features, rule):
    tops = [own.max(initial=0) for own in left_out_scores(images, features)]
    areas = {f"auc_against_{g}": measured.auc(images, tops, g) for g in (NORMAL, BENIGN)}
    rated = [(image, scores(rule, own)) for image, own in zip(images, features, strict=True)]
    healthy = [Marked(np.zeros(0), own) for image, own in rated if image.healthy]
    best = np.array([own.max(initial=0) for image, own in rated if image.group == SUSPICIOUS])

    def row(rate):
        least = max(np.floor(cut_off(healthy, rate) * 1000 + 1) / 1000, LEAST_SCORE)
        false = np.mean([np.count_nonzero(image.false >= least) for image in healthy])
        return float(least), float(false), float(np.mean(best >= least))

    counts = [sum(image.group == g for image in images) for g in (SUSPICIOUS, NORMAL, BENIGN)]
    normal, benign = (measured.in_words(*area) for area in areas.values())
    words = (
        f"Development figures on INbreast: {counts[0]} images with suspicious calcifications have "
        f"an AUC of {normal} against {counts[1]} normal images, and of {benign} against "
        f"{counts[2]} with benign ones"
    )
    return {name: value for name, (value, _) in areas.items()} | {
        "intervals": {name: interval for name, (_, interval) in areas.items()},
        "merit": areas[f"auc_against_{BENIGN}"][0],
        "n": sum(counts),
        "procedure": "INbreast, with each patient left out of the score's fit in turn. The design "
        "was chosen on these images, so they are development figures",
        "cut_off": row(DEFAULT_RATE)[0],
        "froc": list(dict.fromkeys(map(row, RATES))),
        "froc_images": "healthy digital image",
        "froc_source": "INbreast; development figures",
        "by_data_set": [["Digital", words]],
    }


def film_words(learner, data):
    marked = [
        Marked.of(
            learner.predict(measured.with_spacing(read_frame(path), 0.2), None, Run()).marks,
            circles,
        )
        for path, circles in measured.films(data)
    ]
    found, clusters = measured.found_on_film(marked, 0.5)
    return (
        f"Development figures on mini-MIAS, on which nothing was fitted: {found} of {clusters} "
        "clusters at 0.5 marks a normal film"
    )


def trained(job):
    network = particle_network.trained_network(particle_network.tissues(job.data), job)
    return {name: x.numpy().astype(np.float16) for name, x in network.state_dict().items()}


def build(job: Rebuild) -> None:
    """The score is fitted to the network's particles."""
    data, arrays = job.data, shipped_arrays(CALCIFICATIONS) if job.keep_networks else trained(job)
    recipe, images = find_recipe(CALCIFICATIONS), measured.digital_images(data)
    blank = Card(recipe, CLUSTERS.name, CLUSTERS.classes)
    learner = Model.of(blank, arrays | {RULE: np.zeros(len(FEATURES) + 1)}).learner
    features = [features_of(clusters_of(learner.particles(image_of(i.row), Run()))) for i in images]
    arrays[RULE] = fitted_rule(images, features)
    learner.load(arrays, Run())
    figures = digital_figures(images, features, arrays[RULE])
    figures["by_data_set"].append(["Film", film_words(learner, data)])
    performance = (
        f"Development figures: AUC {figures['auc_against_normal']:.2f} against normal images, and "
        f"{figures['auc_against_benign']:.2f} against benign calcifications"
    )
    card = Card(recipe, CLUSTERS.name, CLUSTERS.classes, DATA, figures, performance, LIMITS)
    ship(card, arrays)
