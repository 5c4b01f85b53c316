import numpy as np
import pydicom
import pytest
from pydicom import uid

from mammoviewer.domain.measure import distance
from mammoviewer.imaging.names import side_and_view
from mammoviewer.imaging.read import ImageFile, read_header, read_mammogram
from mammoviewer.imaging.render import render
from tests.imaging.files import item, write_dicom, write_stack

ERMF = "EstimatedRadiographicMagnificationFactor"


@pytest.mark.parametrize(
    ("name", "label", "frames", "raw"),
    [
        ("ge_essential_rmlo", "RMLO", 1, False),
        ("ge_ds_processing_header", "LCC", 1, True),
        ("hologic_dbt_4frames", "LCC", 4, False),
        ("wg04_MG1_J2KI", "LMLO", 1, False),
    ],
)
def test_real_headers(data, name, label, frames, raw):
    header = read_header(data / f"dicom/mg/{name}.dcm")
    assert (header.label, header.frames, header.for_processing) == (label, frames, raw)


@pytest.mark.parametrize("name", ["imager_only", "calibrated"])
def test_the_200_pixel_bar_is_corrected_for_magnification(data, name):
    spacing = read_header(data / f"dicom/mg/clunie_spacing_{name}.dcm").spacing
    assert distance((10, 5), (210, 5), spacing) == pytest.approx(66.7, abs=0.05)
    assert spacing.basis.words == "corrected for magnification"


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({}, None),
        ({"PixelSpacing": [0, 0]}, None),
        ({"PixelSpacing": [74.7, 46.5]}, None),
        ({"PixelSpacing": [0.1, 0.2]}, (0.1, 0.2, "pixel-spacing")),
        ({"ImagerPixelSpacing": [0.07, 0.07]}, (0.07, 0.07, "detector")),
        ({"ImagerPixelSpacing": [0.1, 0.1], ERMF: 2}, (0.05, 0.05, "magnification-corrected")),
        (
            {"ImagerPixelSpacing": [0.1, 0.1], "PixelSpacing": [0.09, 0.09]},
            (0.09, 0.09, "calibrated"),
        ),
        (
            {"ImagerPixelSpacing": [0.07, 0.07], ERMF: 0.1, "PixelSpacing": [0.7, 0.7]},
            (0.07, 0.07, "detector"),
        ),
        (
            {"ImagerPixelSpacing": [0.1, 0.1], ERMF: 1, "PixelSpacing": [0.4, 0.4]},
            (0.4, 0.4, "pixel-spacing"),
        ),
    ],
)
def test_spacing(tmp_path, attributes, expected):
    spacing = read_header(write_dicom(tmp_path / "a", [[1, 2]], **attributes)).spacing
    assert (spacing and (spacing.row, spacing.column, spacing.basis)) == expected


@pytest.mark.parametrize(
    ("side", "view", "across", "down"),
    [
        ("R", "CC", "P", "L"),
        ("L", "CC", "A", "R"),
        ("R", "MLO", "P", "FL"),
        ("L", "MLO", "A", "FR"),
    ],
)
@pytest.mark.parametrize("turn", range(8))
def test_every_stored_orientation_is_shown_the_conventional_way(
    tmp_path, side, view, across, down, turn
):
    opposite = str.maketrans("APLRFH", "PARLHF")
    upright = stored = np.arange(6, dtype=np.uint8).reshape(2, 3) * 40
    if turn & 1:
        stored, across = stored[:, ::-1], across.translate(opposite)
    if turn & 2:
        stored, down = stored[::-1], down.translate(opposite)
    if turn & 4:
        stored, across, down = stored.T, down, across
    anatomy = {"ImageLaterality": side, "ViewPosition": view, "PatientOrientation": [across, down]}
    path = write_dicom(tmp_path / "a", stored.copy(), bits=8, **anatomy)
    assert render(read_mammogram(path)).tolist() == upright.tolist()


def test_codes_overrule_the_view_position_and_modifiers_set_a_view_apart(tmp_path):
    modifiers = [item(CodeValue="R-102D6"), item(CodeValue="399055006")]
    view = item(
        CodeValue="Y-X1770", CodingSchemeDesignator="SNM3", ViewModifierCodeSequence=modifiers
    )
    path = write_dicom(
        tmp_path / "a", [[1, 2]], Laterality="L", ViewPosition="CC", ViewCodeSequence=[view]
    )
    assert read_header(path).label == "LXCCLMS"


def test_frames_are_ordered_by_position_and_decoded_one_at_a_time(tmp_path):
    file = ImageFile(write_stack(tmp_path / "a", [2, 0, 1], shape=(400, 300)))
    assert file.header.frame_order == (1, 2, 0)
    assert (file.header.side, file.header.spacing.row) == ("R", 0.1)
    assert [file.frame(index).pixels[5, 5] for index in (0, 1, None)] == [100, 200, 300]


def test_private_hologic_tomosynthesis_is_said_to_be_a_preview(tmp_path):
    path = write_dicom(tmp_path / "a", [[1, 2]], SOPClassUID=uid.SecondaryCaptureImageStorage)
    assert read_header(path).notices == ()
    dataset = pydicom.dcmread(path)
    dataset.private_block(0x7E01, "HOLOGIC, Inc.", create=True).add_new(0x10, "OB", b"\0\0")
    dataset.save_as(path)
    assert "Only a preview is shown" in read_header(path).notices[0]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("P_00016_LEFT_MLO.jpg", ("L", "MLO")),
        ("22580192_x_MG_R_CC_ANON.dcm", ("R", "CC")),
        ("case7rcc.png", ("R", "CC")),
        ("mlo-left.tif", ("L", "MLO")),
        ("html_control_cc.png", (None, None)),
        ("RCC and LCC.png", (None, None)),
    ],
)
def test_side_and_view_from_a_name(name, expected):
    assert side_and_view(name) == expected
