"""The kinds of problem. Their keys are stored in projects."""

TITLES = {
    "file": "Missing or unreadable file",
    "off-image": "Finding off the image",
    "air": "Finding in air",
    "partly-air": "Finding partly outside the breast",
    "mask": "Empty or wrongly sized mask",
    "empty": "Outline with no area",
    "duplicate": "Duplicate image",
    "mirrored": "Mirrored image",
    "split": "Patient in two splits",
    "labels": "Contradictory labels",
    "disputed": "Label disputed by a model",
    "side": "Side contradicts the picture",
}
