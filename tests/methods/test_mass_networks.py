import numpy as np
import pytest
import timm
import torch
from scipy import ndimage

from mammoviewer.errors import Refusal
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.methods.networks.masses.augment import RandomBatch, loose_boxes
from mammoviewer.methods.networks.masses.canvas import Canvas
from mammoviewer.methods.networks.masses.cases import MassMask, TrainingImage
from mammoviewer.methods.networks.masses.crops import ImageStack, cut_canvas
from mammoviewer.methods.networks.masses.detector import crop_anchors
from mammoviewer.methods.networks.masses.encoder import Encoder, grey_backbone, padded
from mammoviewer.methods.networks.masses.packing import pack, unpack
from mammoviewer.models.masses.base import backbone_on

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def phantom():
    return draw_phantom(shape=(1200, 900))


@pytest.mark.slow
def test_a_canvas_has_the_common_scale_and_faces_one_way(phantom):
    values, breast = phantom.image.values(), phantom.breast
    left = Canvas.of(values, breast, (0.2, 0.2))
    right = Canvas.of(values[:, ::-1], breast[:, ::-1], (0.2, 0.2))
    assert left.step.tolist() == [1.5, 1.5]
    assert right.values == pytest.approx(left.values, abs=1e-4)
    assert right.from_image((900 - 300, 450)) == pytest.approx(left.from_image((300, 450)))
    assert Canvas.of(values, breast, (0.1, 0.2)).step.tolist() == [1.5, 3]


@pytest.mark.parametrize("spacing", [None, (25.0, 25.0), (1e-4, 1e-4)])
def test_an_absent_or_impossible_spacing_is_guessed(phantom, spacing):
    canvas = Canvas.of(phantom.image.values(), phantom.breast, spacing)
    assert canvas.step == pytest.approx([1.5, 1.5], rel=0.15)


def test_a_mask_lands_on_its_place_on_a_mirrored_canvas(phantom):
    canvas = Canvas.of(phantom.image.values()[:, ::-1], phantom.breast[:, ::-1], (0.2, 0.2))
    mask = canvas.resampled(np.ones((30, 60), bool), 690, 600)
    centre = np.argwhere(mask).mean(axis=0)[::-1] + 0.5
    assert canvas.to_image(centre) == pytest.approx((720, 615), abs=0.8)
    assert mask.sum() == 20 * 40
    with pytest.raises(Refusal, match="air"):
        canvas.place((10, 10, 50, 50))


def test_crops_for_training_and_for_use_agree_with_scipy():
    random = np.random.default_rng(0)
    images = [random.random((*shape, 1), np.float32) for shape in ((9, 7), (40, 30))]
    centre, half = np.array([24.3, 11.6]), np.array([8.0, 6.0])
    rows, columns = np.mgrid[:12, :16] + 0.5
    places = (centre[1] - 6 + rows - 0.5, centre[0] - 8 + columns - 0.5)
    expected = ndimage.map_coordinates(images[1][..., 0], places, order=1, mode="grid-constant")
    axes = torch.tensor(np.diag(half)[None]).float()
    cut = ImageStack(images, CPU).cut(
        torch.tensor([1]), torch.tensor(centre[None]).float(), axes, (12, 16)
    )
    canvas = Canvas(images[1][..., 0], np.ones((40, 30), bool), np.zeros(2), np.ones(2))
    assert cut[0, 0].numpy() == pytest.approx(expected, abs=1e-4)
    crop = cut_canvas(canvas, centre, half, (12, 16), CPU)
    assert crop[0, 0].numpy() == pytest.approx(expected, abs=1e-4)


def test_turned_boxes_hold_their_mass():
    torch.manual_seed(0)
    mask = np.zeros((100, 100), bool)
    mask[40:50, 20:70] = True
    dice = RandomBatch(200, CPU)
    turns = dice.turns(dice.between(0, 6.3))
    rims = torch.tensor(MassMask(mask).rim()).float().expand(200, -1, -1)
    centres, halves = loose_boxes(dice, rims, turns)
    pixels = torch.tensor(np.argwhere(mask)[:, ::-1] + 0.5).float()
    reach = (((pixels - centres[:, None]) @ turns).abs() / halves[:, None]).amax(dim=1)
    assert reach.min() > 0.5 and reach.max() < 1.1


def test_packing_keeps_weights_to_a_share_of_their_spread():
    weights = {
        "w": np.random.default_rng(0).normal(size=(64, 8, 3, 3)).astype("f"),
        "b": np.ones(3),
    }
    packed = pack(weights)
    assert packed["w"].dtype == np.int8
    assert np.abs(unpack(packed)["w"] - weights["w"]).max() < 0.03
    assert unpack(packed).keys() == weights.keys()


@pytest.mark.slow
def test_the_encoder_agrees_with_timm_when_training_and_in_use():
    torch.manual_seed(0)
    oracle = timm.create_model("vit_small_patch14_dinov2", depth=4, init_values=0.5).eval()
    weights = grey_backbone({name: x.numpy() for name, x in oracle.state_dict().items()})
    encoder = Encoder({name: torch.tensor(x) for name, x in weights.items()}, depth=4, rank=2)
    image = torch.randn(1, 1, 518, 518)
    with torch.no_grad():
        encoder.up[4].normal_(0, 0.1)
        oracle.blocks[1].attn.qkv.weight += encoder.up[4].T @ encoder.down[4]
        expected = oracle.forward_features(image.expand(-1, 3, -1, -1))[0, 1:].T
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            assert torch.allclose(encoder(image)[0, -384:].flatten(1), expected, atol=2e-3)


@pytest.mark.parametrize("length", [5, 64, 82])
def test_tokens_that_fill_a_recording_up_change_no_feature(length):
    torch.manual_seed(0)
    encoder, tokens = Encoder(backbone_on("cpu"), 4, rank=2), torch.randn(2, length, 384)
    with torch.inference_mode():
        filled = encoder.transformed(*padded(tokens))[:, : length - 1]
        assert torch.allclose(filled, encoder.transformed(tokens), atol=1e-4)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_replayed_encoder_follows_its_input_and_its_weights():
    torch.manual_seed(0)
    encoder = Encoder(backbone_on("cuda"), 4, rank=2).cuda()
    for columns in (5, 6, 30, 5):
        images = torch.randn(1, 1, 98, 14 * columns, device="cuda")
        with torch.no_grad():
            encoder.up[0].normal_(std=0.1)
            expected = encoder(images)
        with torch.inference_mode():
            assert torch.allclose(encoder(images), expected, atol=1e-3)


@pytest.mark.parametrize(("normal", "share"), [(0, 1), (1, 0.8), (30, 0.75)])
def test_most_training_crops_hold_a_mass_however_many_images_are_normal(normal, share):
    planes, mask = np.zeros((40, 60, 3), np.uint8), np.zeros((40, 60), bool)
    mask[10:20, 40:50] = True
    cases = [TrainingImage(planes, (MassMask(mask),), "a")] * 2
    anchors = np.array(crop_anchors(cases + [TrainingImage(planes, (), "b")] * normal))
    on_mass = anchors[:, 0] < 2
    assert on_mass.mean() == pytest.approx(share)
    assert np.abs(anchors[on_mass, 1:] - (45, 15)).max() < 1
    assert anchors[~on_mass].tolist() == [[2 + index, 30, 20] for index in range(normal)]
