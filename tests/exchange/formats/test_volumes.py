"""NIfTI and NRRD masks, written by SimpleITK, nibabel and pynrrd."""

import nibabel
import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
from pydicom import dcmread

from mammoviewer.project.store import Project
from tests.dicom_objects import as_stack
from tests.imaging.files import write_slices

SHAPE = (80, 100)
BOX = (10, 20, 30, 25)


def mask(shape=SHAPE, value=1):
    values = np.zeros(shape, np.uint8)
    values[20:25, 10:30] = value
    return values


def drawn_on(image, values):
    """As ITK-SNAP and Slicer save it: on the grid that ITK reads the image with."""
    drawn = sitk.GetImageFromArray(values.reshape(image.GetSize()[::-1]))
    drawn.CopyInformation(image)
    return drawn


@pytest.mark.parametrize("suffix", ["nii.gz", "nii", "nrrd"])
@pytest.mark.parametrize("shape", [SHAPE, (64, 64)])
def test_itk_on_a_png(lab, suffix, shape):
    image = sitk.ReadImage(lab.image("images/a.png", shape))
    sitk.WriteImage(drawn_on(image, mask(shape)), lab.path(f"masks/a.{suffix}"))
    lab.load()
    assert np.array_equal(lab.findings("a.png")[0].outline.mask(shape), mask(shape))


@pytest.mark.parametrize("suffix", ["nii.gz", "nrrd"])
@pytest.mark.parametrize("reoriented", ["", "RAS", "LAS", "PLI", "SRA"])
@pytest.mark.parametrize("cosines", [None, [0, 1, 0, 0, 0, -1]])
def test_a_mask_follows_its_directions(lab, suffix, reoriented, cosines):
    file = dcmread(lab.dicom("a.dcm", "P"))
    if cosines:
        file.ImageOrientationPatient, file.ImagePositionPatient = cosines, [5, -20, 30]
        file.save_as(lab.path("a.dcm"))
    image = sitk.ReadImage(lab.path("a.dcm"))
    drawn = drawn_on(image, mask(file.pixel_array.shape))
    if cosines:
        drawn.SetDirection(np.array([*np.reshape(cosines, (2, 3)), [-1, 0, 0]], float).T.ravel())
        drawn.SetOrigin([5, -20, 30])
    drawn = sitk.DICOMOrient(drawn, reoriented) if reoriented else drawn
    sitk.WriteImage(drawn, lab.path(f"a_seg.{suffix}"), True)
    lab.load()
    assert lab.boxes("a.dcm") == [BOX]


@pytest.mark.parametrize("affine", [None, np.eye(4)])
@pytest.mark.parametrize("columns_first", [False, True])
def test_a_scripts_array_is_told_by_its_size_and_refused_if_square(lab, affine, columns_first):
    for name, shape in (("a", SHAPE), ("b", (64, 64))):
        values = mask(shape).T if columns_first else mask(shape)
        lab.image(f"{name}.png", shape)
        nibabel.save(nibabel.Nifti1Image(values.astype("f4"), affine), lab.path(f"{name}.nii.gz"))
    lab.load()
    assert lab.boxes("a.png") == [BOX] and "b.png" not in lab.readings()
    assert "square image" in lab.problems[0]


@pytest.mark.parametrize(
    ("values", "diagonal", "cause"),
    [
        (mask().T, [-1, 1, 1, 1], "do not say for certain"),
        (mask().T * 0.5, [-1, -1, 1, 1], "threshold it first"),
        (mask((40, 50)).T, [-1, -1, 1, 1], "is 50 x 40, and its image 100 x 80"),
        (np.dstack([mask().T] * 2), [-1, -1, 1, 1], "has 2 slices, and its image 1"),
    ],
)
def test_a_mask_that_cannot_be_right_is_refused(lab, values, diagonal, cause):
    lab.image("a.png")
    nibabel.save(nibabel.Nifti1Image(values, np.diag(diagonal)), lab.path("a.nii"))
    lab.load()
    assert cause in lab.problems[0] and not lab.readings()


@pytest.mark.parametrize("reoriented", ["", "RAI"])
def test_slices_of_a_stack_of_files(lab, reoriented):
    files = write_slices(lab.path("s"), [2, 0, 3, 1])
    series = sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(lab.path("s")))
    image = sitk.ReadImage(series)
    values = np.zeros((4, 64, 48), np.uint8)
    values[1] = mask((64, 48))
    drawn = drawn_on(image, values)
    drawn = sitk.DICOMOrient(drawn, reoriented) if reoriented else drawn
    sitk.WriteImage(drawn, files[0].with_suffix(".nii.gz"))
    lab.load()
    (record,), (reading,) = lab.records().values(), lab.readings().values()
    (finding,) = reading.findings
    assert record.files[finding.frame] == files[3] and finding.outline.bounds == BOX


def test_frames_of_one_file_are_in_stored_order(lab):
    file = as_stack(lab.dicom("a.dcm", "P"), range(3))
    values = np.zeros(file.pixel_array.shape, np.uint8)
    values[2] = mask(values.shape[1:])
    sitk.WriteImage(sitk.GetImageFromArray(values), lab.path("a.nrrd"))
    lab.load()
    assert [(f.frame, f.outline.bounds) for f in lab.findings("a.dcm")] == [(2, BOX)]


def test_itk_snaps_label_descriptions_name_the_values(lab):
    values = mask(value=2)
    values[50:60, 50:60] = 3
    image = sitk.ReadImage(lab.image("a.png"))
    sitk.WriteImage(drawn_on(image, values), lab.path("a.nii.gz"))
    lines = (
        "#" * 48,
        "# ITK-SnAP Label Description File",
        '    2     0  255    0   1  1  1  "clip"',
    )
    lab.text("labels.txt", "\n".join(lines))
    lab.load()
    named, other = lab.findings("a.png")
    assert (named.class_name, other.descriptors) == ("clip", {"mask_value": "3"})


REFERENCE = (
    "Smoothing|0.5|x&Reference image geometry|-1;0;0;0;0;-1;0;0;0;0;1;0;0;0;0;1;0;{};0;79;0;0;|x&"
)


@pytest.mark.parametrize("reference", ["", REFERENCE.format(99), REFERENCE.format(149)])
def test_slicers_segments_in_layers_cut_to_their_extent(lab, reference):
    layers = np.zeros((2, 20, 5, 1), np.uint8)
    layers[0, :, :], layers[0, :2, :1], layers[1, 5:10, 1:3] = 1, 2, 1
    header = {
        "space": "right-anterior-superior",
        "space directions": [[np.nan] * 3, [-1, 0, 0], [0, -1, 0], [0, 0, 1]],
        "space origin": [-10, -20, 0],
        "kinds": ["list", "domain", "domain", "domain"],
        "Segmentation_ReferenceImageExtentOffset": "10 20 0",
        "Segmentation_ConversionParameters": reference,
        "Segment0_Tags": "TerminologyEntry:Segmentation category and type|",
        "Segment2_Color": "1 0.5 0",
    }
    for number, (name, layer, value) in enumerate(
        [("Mass", 0, 1), ("Segment_2", 0, 2), ("XX", 1, 1)]
    ):
        fields = {"Name": name, "Layer": layer, "LabelValue": value}
        header |= {f"Segment{number}_{key}": value for key, value in fields.items()}
    file = lab.path("Segmentation.seg.nrrd")
    lab.image("a.png"), nrrd.write(str(file), layers, header)
    file.write_bytes(file.read_bytes().replace(b":=XX", ":=Ölzyste".encode()))
    lab.load()
    if "149" in reference:
        assert "is 150 x 80, and its image 100 x 80" in lab.problems[0] and not lab.readings()
        return
    assert lab.boxes("a.png") == [BOX, (10, 20, 12, 21), (15, 21, 20, 23)]
    assert [f.class_name for f in lab.findings("a.png")] == ["mass", "unspecified", "Ölzyste"]
    assert list(lab.staged.skipped["attribute"]) == ["the segment's TerminologyEntry"]
    with Project(lab.project) as project:
        assert project.labels.scheme().named("Ölzyste").colour == "#ff8000"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ("sizes: 100 80\nencoding: raw\ndata file: a.png", "in another file"),
        ("sizes: 100000 80000\nencoding: gzip", "too large"),
        ("sizes: 100 80\nencoding: gzip", "not a sound NRRD file"),
    ],
)
def test_a_bad_nrrd_file_is_refused(lab, fields, cause):
    lab.image("a.png"), lab.text("a.nrrd", f"NRRD0004\ntype: uchar\ndimension: 2\n{fields}\n\nxx")
    lab.load()
    assert cause in lab.problems[0]
