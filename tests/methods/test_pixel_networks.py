import numpy as np
import pytest
import tensorly
import torch
import torchvision
from scipy import ndimage

from mammoviewer.errors import Cancelled, UserError
from mammoviewer.methods.networks.backbones import FINAL_LAYERS, feature_maps
from mammoviewer.methods.networks.channels import ten_channels
from mammoviewer.methods.networks.pixel_classifiers import PIXEL_CLASSIFIERS, RankRClassifier
from mammoviewer.methods.networks.sampling import sample_windows, windows_at
from mammoviewer.methods.networks.window_networks import RankRNetwork

no_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
TISSUE = np.indices((160, 150))[1] < 120


def scene(seed):
    """Channels and labels: noise, with a bright disc (1) and a speckled square (2)."""
    random = np.random.default_rng(seed)
    labels = (np.hypot(*(np.indices(TISSUE.shape) - 45)) < 25).astype(int)
    labels[100:140, 50:90] = 2
    image = (
        0.4 + 0.25 * (labels == 1) + random.normal(0, 0.01, labels.shape) * (1 + 8 * (labels == 2))
    )
    return ten_channels(image * TISSUE, TISSUE), labels


def test_channels_agree_with_scipy():
    image = ndimage.gaussian_filter(np.random.default_rng(0).random((140, 140)), 2)
    channels = ten_channels(image).astype(int)
    raw = np.rint(image * 255)
    across, down = (ndimage.sobel(raw, axis, mode="mirror") for axis in (1, 0))
    narrow, wide = (ndimage.gaussian_filter(image, sigma, mode="mirror") for sigma in (10, 15))
    assert np.array_equal(channels[0], raw)
    assert np.array_equal(channels[1:5] > 0, [across > 8, across < -8, down > 8, down < -8])
    assert np.abs(channels[6] - 255 * (0.5 + 16 * (narrow - wide))).max() < 1
    assert np.abs(channels[7] - 255 * image**2).max() < 0.51
    assert channels[8, 3, 3] == round(255 * (raw <= raw[3, 3]).mean())


def test_flat_images_have_no_edges_and_steps_do():
    assert not ten_channels(np.full((1, 1), 0.5), np.zeros((1, 1), bool))[1:6].any()
    step = ten_channels(np.where(TISSUE, 0.6, 0.3))
    assert set(np.nonzero(step[5])[1]) <= {119, 120} and step[5].any()
    assert np.abs(step[9, :, :100] - 127.5).max() < 1 and step[9, 0, 118] > 150


def test_samples_keep_to_tissue_patches_on_the_findings():
    channels, labels = scene(0)
    labels[:, :10] = -1
    samples = sample_windows(channels, labels, TISSUE, window=21, per_class=10, step=2, patches=1)
    ((left, top),) = samples.patches
    patch = np.s_[top : top + 64, left : left + 64]
    assert TISSUE[patch].mean() > 0.9 and labels[patch].max() > 0
    assert set(np.unique(samples.labels, return_counts=True)[1]) == {10}
    for window, label, (x, y) in zip(samples.windows, samples.labels, samples.centres, strict=True):
        assert label == labels[y, x] >= 0 and x % 2 == y % 2 == 0
        assert left <= x < left + 64 and top <= y < top + 64
        assert np.array_equal(window[:, 10, 10], channels[:, y, x])


def test_a_normal_image_gives_unmarked_samples_and_air_gives_none():
    channels, labels = scene(0)
    assert set(sample_windows(channels, 0 * labels, TISSUE).labels) == {0}
    assert sample_windows(channels, labels, TISSUE & False).windows.shape == (0, 10, 35, 35)
    with pytest.raises(UserError, match="odd"):
        sample_windows(channels, labels, TISSUE, window=20)


def test_rank_r_is_equations_5_to_7():
    network, windows = RankRNetwork(10, 7, 3, hidden=4, rank=3), torch.randn(5, 10, 7, 7)
    w = {name: value.numpy() for name, value in network.state_dict().items()}
    tensors = [
        tensorly.cp_to_tensor(
            (None, [w[name][q].T for name in ("across_channels", "down", "along")])
        )
        for q in range(4)
    ]
    hidden = np.tanh([[np.sum(tensor * x) for tensor in tensors] for x in windows.numpy()])
    expected = hidden @ w["output.weight"].T + w["output.bias"]
    assert network(windows).detach().numpy() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=no_gpu)])
@pytest.mark.parametrize(
    ("name", "values", "window"),
    [
        ("rank-r", {}, 35),
        ("rank-r", {"rank": 3, "hidden": 5}, 9),
        ("small-cnn", {}, 21),
        ("small-cnn", {}, 5),
    ],
)
def test_tiled_maps_equal_window_by_window(name, values, window, device):
    channels = scene(0)[0][:, 30:70, 50:80]
    windows = windows_at(channels, np.argwhere(np.ones((40, 30)))[:, ::-1], window)
    model = PIXEL_CLASSIFIERS[name](epochs=1, rate=0.01, device=device, **values)
    result = model.fit(windows[:300], np.arange(300) % 3).class_map(channels, tile=13)
    expected = model.set_params(device="cpu").predict_proba(windows)
    assert np.abs(result.reshape(3, -1).T - expected).max() < 1e-5


@pytest.mark.slow
@pytest.mark.parametrize("name", PIXEL_CLASSIFIERS)
def test_planted_classes_are_found_in_another_image(name):
    samples = sample_windows(*scene(0), TISSUE, window=7, patches=9)
    model = PIXEL_CLASSIFIERS[name](epochs=15, rate=0.005).fit(samples.windows, samples.labels)
    channels, labels = scene(1)
    result = model.class_map(channels, TISSUE)
    assert all((result.argmax(0)[labels == k] == k).mean() > 0.8 for k in range(3))
    assert not result[:, ~TISSUE].any()
    assert [left for top, left, _ in model.tiles(channels, TISSUE, tile=60) if not top] == [0, 60]


def test_training_is_seeded_and_can_be_cancelled():
    def cancel(done, text):
        raise Cancelled

    samples = sample_windows(*scene(0), TISSUE, window=5)
    first, second = (RankRClassifier(epochs=2).fit(samples.windows, samples.labels) for _ in "12")
    assert all(np.array_equal(w, second.weights_[name]) for name, w in first.weights_.items())
    with pytest.raises(Cancelled):
        first.fit(samples.windows, samples.labels, progress=cancel)


def test_feature_maps_equal_the_network_s_own():
    network, images = (
        torchvision.models.resnet18().eval(),
        np.random.default_rng(0).random((3, 64, 64)),
    )
    normalise = torchvision.transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    inputs = normalise(torch.tensor(images).float()[:, None].repeat(1, 3, 1, 1))
    expected = torch.nn.Sequential(*list(network.children())[:6])(inputs).detach().numpy()
    assert np.abs(feature_maps(network, images, "layer2", batch=2) - expected).max() < 1e-4
    assert feature_maps(network, images, FINAL_LAYERS["resnet18"]).shape == (3, 512, 2, 2)
    with pytest.raises(UserError, match="layer3"):
        feature_maps(network, images, "layer9")
