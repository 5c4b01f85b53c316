"""Train the four-view network on phantoms, and judge two new studies.

Usage: mammoviewer trust examples/four-views/four_views.py
       python examples/four-views/run.py FOLDER
"""

import sys
from pathlib import Path

import mammoviewer as mv

RECIPE = Path(__file__).with_name("four-views.toml")
PATIENTS = 20


def write_study(folder: Path, patient: int, side_with_mass: str) -> dict:
    """Each view's file, with the outline of its mass or None."""
    views = {}
    for number, (side, view) in enumerate([("R", "CC"), ("L", "CC"), ("R", "MLO"), ("L", "MLO")]):
        file = folder / f"P{patient}-{side}{view}.dcm"
        lesion = "spiculated" if side == side_with_mass else ""
        views[file] = mv.write_phantom(
            file,
            patient=f"P{patient}",
            side=side,
            view=view,
            lesion=lesion,
            seed=4 * patient + number,
        )
    return views


def main(folder: Path) -> None:
    with mv.open_project(folder / "phantoms.mvproj", create=True) as project:
        for patient in range(PATIENTS):
            side = ("L", "", "R", "")[patient % 4]
            for file, outline in write_study(folder / "images", patient, side).items():
                project.add_images(file)
                if outline is None:
                    project.mark_clear(file, reader="Phantom")
                else:
                    project.add_finding(file, reader="Phantom", polygon=outline, kind="mass")
        card = mv.train(project, RECIPE, "study-abnormality", folder / "four-views.mvmodel")
    print(card.performance)

    model = mv.load_model(card.path)
    for patient, side in ((100, "L"), (101, "")):
        files = list(write_study(folder / "new", patient, side))
        prediction = model.predict(files)
        print(f"P{patient} {prediction.label} {prediction.score:.2f}", end=", ")
        print("hottest view", files[prediction.details["view"]].stem)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        main(Path(sys.argv[1]))
    except mv.UserError as error:
        sys.exit(str(error))
