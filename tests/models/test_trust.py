"""A recipe's Python file runs only with consent to its content."""

import io
import pickle
import shutil

import pytest

import mammoviewer as mv
from mammoviewer.models.recipe import read_recipe
from mammoviewer.models.trust import TrustNeeded
from tests.models.own_files import known_recipe, spotted, write_recipe

CODE = """\
from pathlib import Path
from os import system

import parts.greys
from helper import neighbours

Path(__file__).with_name("ran").touch()

def features(view, share):
    return {"bright": parts.greys.bright(view, share)}

def build(count):
    return neighbours(count)
"""
HELPER = """\
from sklearn.neighbors import KNeighborsClassifier

def neighbours(count):
    return KNeighborsClassifier(count)
"""


@pytest.fixture
def recipe(tmp_path):
    folder = tmp_path / "mine"
    (folder / "parts").mkdir(parents=True)
    (folder / "steps.py").write_text(CODE)
    (folder / "helper.py").write_text(HELPER)
    (folder / "parts/greys.py").write_text("from .deep import bright")
    (folder / "parts/deep.py").write_text("def bright(view, s):\n  return view.values.mean() * s")
    own = {"step": "python", "file": "steps.py"}
    stages = {"features": own | {"name": "features", "share": 2}, "classify": own | {"count": 3}}
    return write_recipe(folder, tasks=["density"], input="image", **stages)


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_listing_checking_and_yes_run_nothing(recipe, labelled, command, home, monkeypatch):
    folder = shutil.copytree(recipe.parent, home / "config/recipes")
    for arguments in (["recipes"], ["recipes", "own"], ["models"]):
        assert command(*arguments)[0] == 0
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    status, _, error = command("evaluate", "own", "--project", labelled, "--task=density", "--yes")
    assert status == 1 and error.count("\n") == 1
    assert f'mammoviewer trust "{folder / "steps.py"}"' in error and "mammoviewer.trust(" in error
    assert not (folder / "ran").exists()


def test_a_terminal_is_asked_and_asked_again_after_a_change(tmp_path, command, monkeypatch):
    path = known_recipe(tmp_path, "torch", "Share", "abnormality", "image")
    mv.write_phantom(tmp_path / "a.dcm")

    def answered(text):
        monkeypatch.setattr("sys.stdin", Terminal(text))
        monkeypatch.setattr("sys.stderr", error := Terminal())
        arguments = ("predict", tmp_path / "a.dcm", "--model", path, "-o", tmp_path / "a.csv")
        return command(*arguments, "--yes")[0], "Run it? [y/N]" in error.getvalue()

    assert answered("") == (0, False)
    with (tmp_path / "net.py").open("a") as code:
        code.write("# Changed.\n")
    assert [answered(text) for text in ("\n", "y\n", "")] == [(1, True), (0, True), (0, False)]
    assert command("trust", "--revoke", tmp_path / "net.py")[0] == 0
    assert answered("n\n") == (1, True)


@pytest.mark.parametrize("changed", ["steps.py", "helper.py", "parts/deep.py", "sklearn.py"])
def test_any_file_that_it_imports_is_part_of_the_consent(recipe, labelled, changed):
    trusted = mv.trust(recipe.with_name("steps.py"))
    assert [path.name for path in trusted] == ["steps.py", "helper.py", "deep.py", "greys.py"]
    with (recipe.parent / changed).open("a") as code:
        code.write("\nraise SystemExit")
    with pytest.raises(TrustNeeded, match="has changed") as raised:
        mv.evaluate(labelled, recipe, "density")
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
    assert not recipe.with_name("ran").exists()


def test_the_bytes_that_were_agreed_to_are_the_ones_that_run(recipe):
    mv.trust(recipe.with_name("steps.py"))
    read = read_recipe(recipe)
    read.code("steps.py")
    recipe.with_name("helper.py").write_text("raise SystemExit")
    assert read.target("classify")(4).n_neighbors == 4


@pytest.mark.slow
def test_a_model_file_holds_no_code_and_needs_a_trusted_copy(recipe, labelled, tmp_path, command):
    mv.trust(recipe.with_name("steps.py"))
    card = mv.train(labelled, recipe, "density", tmp_path / "m.mvmodel")
    assert card.figures["auc"] > 0.9
    content, image = card.path.read_bytes(), spotted()[0]
    assert b"steps.py" in content and b"neighbours(" not in content and b"mine" not in content
    score = mv.load_model(card.path).predict(image).score

    moved = recipe.parent.rename(tmp_path / "moved")
    with pytest.raises(mv.UserError, match=r"m\.mvmodel: needs steps\.py as it was"):
        mv.load_model(card.path)
    assert command("models", card.path)[0] == 0
    assert "helper.py" in command("trust", moved / "steps.py")[1]
    assert mv.load_model(card.path).predict(image).score == score


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("steps.py", "def build(count):", "def build(count)", r"steps\.py, line 12: expected ':'"),
        ("helper.py", "(count)\n", "(1 / 0)\n", r"helper\.py, line 4: ZeroDivisionError"),
        ("parts/deep.py", "mean", "meen", r"deep\.py, line 2: AttributeError"),
        ("helper.py", "KNeighborsClassifier(count)", "3", "gives a int, not a scikit-learn"),
        ("own.toml", "count = 3", "counts = 3", r"steps\.py: build cannot be called.*counts"),
        ("own.toml", "count = 3", 'name = "system"\ncommand = ""', "defines no system"),
    ],
)
def test_a_fault_in_the_code_names_its_file_and_line(recipe, labelled, file, old, new, words):
    path = recipe.parent / file
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(mv.UserError, match=words):
        mv.trust(recipe.with_name("steps.py"))
        mv.evaluate(labelled, recipe, "density")
