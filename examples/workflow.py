"""From phantoms to a table of findings, a model's scores and a COCO data set.

Usage: python examples/workflow.py FOLDER
"""

import sys
from pathlib import Path

import mammoviewer as mv

LESIONS = {"round": "benign", "spiculated": "malignant"}


def main(folder: Path) -> None:
    with mv.open_project(folder / "phantoms.mvproj", create=True) as project:
        for number, lesion in enumerate(["round", "spiculated", "", ""]):
            file = folder / "images" / f"{number}.dcm"
            outline = mv.write_phantom(file, patient=f"P{number}", lesion=lesion, seed=number)
            project.add_images(file)
            if lesion:
                project.add_finding(
                    file, reader="Phantom", polygon=outline, kind="mass", pathology=LESIONS[lesion]
                )
            else:
                project.mark_clear(file, reader="Phantom")
        print(len(project.studies()), "studies")

        model = mv.load_model("mass-malignancy")
        for row in project.findings():
            values, mask = project.crop(row)
            enhanced = mv.enhance(values, "ifs")
            contrast = enhanced[mask].mean() - enhanced[~mask].mean()
            box = row["x0"], row["y0"], row["x1"], row["y1"]
            score = model.predict(project.read_image(row), box=box).score
            print(row["patient_id"], row["pathology"], f"contrast {contrast:.2f} score {score:.2f}")

        print("Exported", mv.export_data(project, folder / "coco", "coco", images=True).summary)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        main(Path(sys.argv[1]))
    except mv.UserError as error:
        sys.exit(str(error))
