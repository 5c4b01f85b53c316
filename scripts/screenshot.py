"""Draws the README's picture: the real window on the demo's phantoms."""

from pathlib import Path

from benchmarks import desk
from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.outline import Outline
from mammoviewer.teaching.demo import TRUTH, add_demo


def main():
    with desk.scratch_home() as folder, desk.window(folder) as bench:
        bench.window.resize(1440, 840)
        project = bench.session.project
        add_demo(project.path)
        bench.session.refresh()
        bench.navigator.open(3)
        bench.commands["hanging.mlo"].trigger()
        desk.rest(bench)
        (truth,) = project.readings.get(3, project.readers.named(TRUTH)).findings
        project.database.run("DELETE FROM readings WHERE image_id = 3")
        bench.session.refresh(force=True)
        box = Outline.box(*truth.outline.bounds.grown(45))
        bench.editor.add(bench.session.loaded, Finding(box, Kind.MASS, method="box"))
        bench.parts["shelf"].choose("fuzzy-masses")
        bench.commands["models.run"].trigger()
        desk.rest(bench, 2)
        bench.window.grab().save(str(Path(__file__).parents[1] / "docs" / "window.png"))


if __name__ == "__main__":
    main()
