import cv2
import numpy as np
import pytest

from camtrail_models.detector import Detector
from camtrail_models.embedder import Embedder
from camtrail_tools.simulator.figures import Outfit, draw_figure
from support.command import camtrail

torch = pytest.importorskip("torch", reason="needs the `train` extra")

from camtrail_models.grid import cells  # noqa: E402
from camtrail_models.training import loop  # noqa: E402
from camtrail_models.training.detector_loss import detection_loss  # noqa: E402
from camtrail_models.training.recipe import Schedule  # noqa: E402


def test_resumed_run_ends_exactly_as_an_unbroken_one(tmp_path):
    def train(checkpoint, stop_at=None):
        torch.manual_seed(0)
        network = torch.nn.Linear(4, 1)

        def loss_of(random):
            inputs = torch.tensor(random.normal(size=(8, 4)), dtype=torch.float32) + torch.rand(
                8, 4
            )
            return (network(inputs)[:, 0] - inputs.sum(1)).square().mean()

        def on_step(step, _steps, _loss):
            if step == stop_at:
                raise KeyboardInterrupt

        loop.fit(network, loss_of, Schedule(steps=250, learning_rate=0.1), checkpoint, on_step)
        return network.weight.detach()

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken.pt", stop_at=130)
    unbroken = train(tmp_path / "whole.pt")
    assert torch.equal(train(tmp_path / "broken.pt"), unbroken)
    assert (unbroken - 1).abs().max() < 0.1


def test_object_that_no_cell_answers_for_costs_what_an_empty_picture_does():
    grid, sliver = torch.tensor(cells(256, 256)), torch.tensor([[0.0, 0, 0, 3, 250]])
    rows, trust = torch.zeros(1, len(grid), 8), torch.ones(1, len(grid), 4)
    empty = detection_loss(rows, grid, [sliver[:0]], trust)
    assert detection_loss(rows, grid, [sliver], trust) == empty


def test_detection_loss_is_least_for_the_labelled_box_and_kind():
    grid, box = torch.tensor(cells(64, 64)), torch.tensor([20.0, 10, 38, 52])
    rows = torch.tensor([0, 0, 0.7, 1.4, -4, -4, -4, -4]).repeat(1, len(grid), 1).requires_grad_()
    optimiser = torch.optim.Adam([rows], 0.05)
    for _ in range(250):
        optimiser.zero_grad()
        labels = [torch.cat([torch.tensor([2.0]), box])[None]]
        detection_loss(rows, grid, labels, torch.ones(1, len(grid), 4)).backward()
        optimiser.step()
    cell, kind = divmod(int(rows[0, :, 4:].argmax()), 4)
    centre = grid[cell, :2] + (rows[0, cell, :2] + 0.5) * grid[cell, 2]
    half = rows[0, cell, 2:4].exp() * grid[cell, 2] / 2
    assert kind == 2
    assert (torch.cat([centre - half, centre + half]) - box).abs().max() < 2


@pytest.fixture
def data(tmp_path):
    for folder in ("images", "labels"):
        (tmp_path / folder).mkdir()
    for person, shot in np.ndindex(4, 3):
        picture = np.full((160, 80, 3), 110 + 20 * shot, np.uint8)
        draw_figure(picture, np.array([12, 8, 68, 152]), Outfit.of(person, 0), shot, 1)
        cv2.imwrite(str(tmp_path / f"images/{person}_{shot}.png"), picture)
        (tmp_path / f"labels/{person}_{shot}.txt").write_text("0 0.5 0.5 0.7 0.9\n")
    return tmp_path


def train_and_export(network, data, recipe):
    (data / "recipe.toml").write_text(f"learning_rate = 1e-2\n{recipe}")
    options = (
        network,
        "--recipe",
        data / "recipe.toml",
        "--data",
        data,
        "--checkpoint",
        data / "c.pt",
    )
    camtrail("models", "train", *options)
    camtrail("models", "export", *options, "--out", data / "out")
    return data / "out" / f"{network}.toml"


def test_trained_embedder_exports_to_a_model_that_tells_people_apart(data):
    recipe = 'steps = 30\npeople_per_batch = 4\n[[sources]]\npictures = "images/*"'
    embedder = Embedder(train_and_export("embedder", data, recipe))
    first, again = (
        np.array(
            [
                embedder.describe(cv2.imread(f"{data}/images/{n}_{shot}.png")).vector
                for n in range(4)
            ]
        )
        for shot in (0, 1)
    )
    assert (first @ again.T).argmax(axis=1).tolist() == [0, 1, 2, 3]


def test_trained_detector_exports_to_a_model_that_fits_its_manifest(data):
    source = '[[sources]]\npictures = "images/*"\nshare = 1\nkinds = { 0 = "person" }'
    detector = Detector(train_and_export("detector", data, f"steps = 3\nbatch = 2\n{source}"))
    picture = np.tile(cv2.imread(f"{data}/images/0_0.png"), (2, 5, 1))
    assert len(set(detector.detect(picture, 1, floor=1e-6).scores)) > 256  # they are not 8-bit
