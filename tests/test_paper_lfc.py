"""Algorithm 1 and Eq. 1 to 4, each against values worked out without the product."""

import copy
import math
from dataclasses import replace

import pytest
import torch
from torch import nn
from torchvision import models

from reenact import ReenactError
from reenact.lfc.gan import features, losses
from reenact.lfc.gan.networks import Generator, PatchGAN
from reenact.settings import PRESETS
from reenact.training.adversarial import Trainer

PAPER = PRESETS["paper"]
NARROW = replace(PAPER, generator=(4, 8, 8, 8, 8, 8), discriminator=(4, 8, 8, 8))
REAL, FAKE = torch.tensor([0.9, 0.5]).logit(), torch.tensor([0.2, 0.6]).logit()  # D's probabilities


def test_eq1():
    assert losses.cgan_loss(REAL, FAKE).item() == pytest.approx(math.log(0.9 * 0.5 * 0.8 * 0.4) / 2)


def test_the_discriminators_loss_is_halved():
    assert losses.discriminator_loss(REAL, FAKE).item() == pytest.approx(0.484486, abs=1e-6)
    assert losses.discriminator_loss(torch.zeros(3), torch.zeros(3)).item() == pytest.approx(math.log(2))


def test_the_generators_side_of_eq1():
    assert losses.adversarial_loss(FAKE).item() == pytest.approx(-math.log(0.2 * 0.6) / 2)


def test_eq2():
    assert losses.l1_loss(torch.tensor([1, -1, 0.5, 0]), torch.tensor([0, 1, 0.5, 0.2])).item() == pytest.approx(0.8)


def test_eq3_with_the_papers_weights():
    fake = [torch.full((i + 1,), value) for i, value in enumerate([32.0, -32.0, 24.0, 16.0, -5.0])]
    assert losses.identity_loss([0 * f for f in fake], fake, PAPER.layer_weights).item() == 1 + 2 + 3 + 4 + 5


def test_eq4_with_the_papers_lambdas():
    assert losses.total_loss(*torch.tensor([0.7, 0.05, 0.3]), PAPER).item() == pytest.approx(0.7 + 5 + 3)


@pytest.fixture(scope="module")
def generator():
    return Generator(PAPER)


def test_the_networks_have_the_published_sizes(generator):
    # The counts of pix2pix's 256-pixel U-Net and 70-pixel PatchGAN, which the paper uses.
    assert sum(p.numel() for p in generator.parameters()) == 54_413_955
    assert sum(p.numel() for p in PatchGAN(PAPER).parameters()) == 2_768_705


@pytest.mark.parametrize(("size", "patches"), [(256, 30), (512, 62)])
def test_both_resolutions(generator, size, patches):
    condition = torch.rand(1, 3, size, size)
    with torch.no_grad():
        picture = generator(condition)
        assert picture.shape == condition.shape and picture.abs().max() <= 1
        assert PatchGAN(PAPER)(condition, picture).shape == (1, 1, patches, patches)


def test_the_noise_is_dropout_in_training_only(generator):
    condition = torch.rand(1, 3, 256, 256)
    assert [module.p for module in generator.modules() if isinstance(module, nn.Dropout)] == [0.5] * 3
    with torch.no_grad():
        assert not torch.equal(generator.train()(condition), generator(condition))
        assert torch.equal(generator.eval()(condition), generator(condition))


def test_a_patch_sees_70_pixels_of_both_the_map_and_the_picture():
    discriminator = PatchGAN(PAPER)
    local = nn.Sequential(*(layer for layer in discriminator.layers if not isinstance(layer, nn.InstanceNorm2d)))
    discriminator.layers = local
    condition, picture = (torch.rand(1, 3, 128, 128, requires_grad=True) for _ in range(2))
    discriminator(condition, picture)[0, 0, 7, 7].backward()
    assert [int(x.grad.abs().sum((0, 1, 2)).count_nonzero()) for x in (condition, picture)] == [70, 70]


@pytest.fixture(scope="module")
def vgg19():
    """torchvision's own layers, untrained, and their weights under the names in the Hub's file."""
    torch.manual_seed(0)
    layers = models.vgg.make_layers(models.vgg.cfgs["E"])
    for layer in layers[:]:
        if isinstance(layer, nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight)
    weights = {f"features.{name}": value for name, value in layers.state_dict().items()}
    return layers, weights | {"head.fc.bias": torch.zeros(1000)}


def test_vgg19_is_read_after_the_first_relu_of_each_block(vgg19):
    layers, weights = vgg19
    picture = torch.rand(1, 3, 64, 64)
    x = (picture - torch.tensor([0.485, 0.456, 0.406])[:, None, None]) / torch.tensor([0.229, 0.224, 0.225])[
        :, None, None
    ]
    first_convolutions = [0] + [i + 1 for i, layer in enumerate(layers[:-1]) if isinstance(layer, nn.MaxPool2d)]
    got = features.Features("vgg19", weights, 5)(2 * picture - 1)
    for output, index in zip(got, first_convolutions, strict=True):
        torch.testing.assert_close(output, layers[: index + 1](x).relu(), atol=1e-4, rtol=1e-4)


def test_resnet18_has_its_pretrained_weights():
    first, second = (features.pretrained_features("resnet18", 5) for _ in range(2))
    outputs = first(picture := torch.rand(1, 3, 64, 64))
    assert [tuple(x.shape[1:3]) for x in outputs] == [(64, 32), (64, 16), (128, 8), (256, 4), (512, 2)]
    assert torch.equal(outputs[-1], second(picture)[-1]) and not first.training
    assert first.levels[0][1].running_var.std() > 0.1  # an untrained network's are all 1


def test_a_failed_download_is_an_error(monkeypatch):
    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr(features, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(features, "hf_hub_download", offline)
    with pytest.raises(ReenactError, match=r"timm/vgg19\.tv_in1k.*--features resnet18"):
        features.pretrained_features("vgg19", 5)


def test_algorithm_1_against_a_loop_written_from_the_paper(vgg19):
    trainer = Trainer(NARROW, features.Features("vgg19", vgg19[1], 5), torch.device("cpu"))
    for network in (trainer.generator, trainer.discriminator, trainer.features):
        network.double()
    g, d, v = copy.deepcopy(trainer.generator), copy.deepcopy(trainer.discriminator), trainer.features
    trainer.optimisers = [
        type(o)(o.param_groups[0]["params"], **o.defaults | {"fused": False}) for o in trainer.optimisers
    ]
    moments = {p: [0, 0] for p in [*g.parameters(), *d.parameters()]}
    for step in (1, 2, 3):
        landmarks, real = torch.rand(2, 1, 3, 64, 64, dtype=torch.double) * 2 - 1
        torch.manual_seed(step)
        trainer.step(landmarks, real)

        torch.manual_seed(step)
        fake = g(landmarks)
        l_real, l_fake = -d(landmarks, real).sigmoid().log().mean(), -(1 - d(landmarks, fake).sigmoid()).log().mean()
        l_id = sum((a - b).abs().mean() / k for a, b, k in zip(v(real), v(fake), (32, 16, 8, 4, 1), strict=True))
        l_total = -d(landmarks, fake).sigmoid().log().mean() + 100 * (real - fake).abs().mean() + 10 * l_id
        gradients = torch.autograd.grad(l_total, list(g.parameters()), retain_graph=True)
        gradients += torch.autograd.grad((l_real + l_fake) / 2, list(d.parameters()))
        with torch.no_grad():
            for (p, m), gradient in zip(moments.items(), gradients, strict=True):
                m[:] = 0.5 * m[0] + 0.5 * gradient, 0.999 * m[1] + 0.001 * gradient**2
                p -= 2e-4 * m[0] / (1 - 0.5**step) / ((m[1] / (1 - 0.999**step)).sqrt() + 1e-8)
    for got, wanted in zip(
        [*trainer.generator.parameters(), *trainer.discriminator.parameters()], moments, strict=True
    ):
        torch.testing.assert_close(got, wanted, atol=1e-7, rtol=0)


def test_the_sharpness_loss_minds_a_blur_but_not_a_shifted_edge_or_a_faint_chequer():
    real = torch.zeros(1, 3, 48, 48)
    real[..., 22:] = 0.6
    blurred = torch.nn.functional.avg_pool2d(real, (1, 5), 1, (0, 2), count_include_pad=False)
    chequer = 0.004 * ((torch.arange(48)[:, None] // 2 + torch.arange(48) // 2) % 2 - 0.5)
    shifted, soft, faked = (
        losses.sharpness_loss(real, x) for x in (real.roll(1, 3) * (torch.arange(48) > 0), blurred, blurred + chequer)
    )
    assert shifted < 0.5 * soft and faked > 0.98 * soft
