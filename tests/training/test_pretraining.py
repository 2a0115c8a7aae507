import numpy as np
import torch
from conftest import learner_for

import sgnutils
from sgnutils.models import pretrained
from sgnutils.models.encoders import ResNetEncoder
from sgnutils.training.pretraining import toy_batches


def test_toy_images_keep_their_proportions_and_their_answers(tiny):
    ((images, answers),) = toy_batches(
        tiny.replace(toy_pretraining=40, obs_width=224, obs_height=112)
    )
    lit = images.numpy().any(axis=3).reshape(40, 112, 4, 56)
    heights, widths = lit.any(axis=3).sum(axis=1), lit.any(axis=1).sum(axis=2)
    assert abs(heights / widths - 1).max() < 0.25  # a triangle is at worst 2 / sqrt(3) off square
    fill = lit.sum(axis=(1, 3)) / (heights * widths)
    assert (fill[np.arange(40), answers[:, 1]] < 0.6).all()  # a triangle fills half its box
    assert ((heights + widths).argmax(axis=1) == answers[:, 0].numpy()).mean() > 0.7


def test_pretraining_moves_the_image_encoder_alone_and_only_at_the_start(tiny):
    learner = learner_for(tiny.replace(toy_pretraining=64, learning_rate=0))
    weights = learner.model.state_dict()
    for expected in ({"vision"}, set()):
        before = {name: weight.clone() for name, weight in weights.items()}
        list(learner.stage())
        moved = {name for name in weights if not torch.equal(before[name], weights[name])}
        assert {name.split(".")[0] for name in moved} == expected


def test_the_resnet_keeps_imagenets_weights(hub, tiny, tmp_path):
    settings = tiny.replace(encoder="resnet18", film=False, crop_top=0, total_steps=128)
    frozen = sgnutils.train(settings, tmp_path, progress=False).policy.vision.frozen.state_dict()
    imagenet = pretrained.resnet_weights()
    assert "layer2.1.bn2.running_mean" in frozen
    assert all(torch.equal(weight, imagenet[name]) for name, weight in frozen.items())


def test_an_update_uses_the_resnets_maps_from_acting_until_its_weights_change(tiny):
    encoder, passes = ResNetEncoder(tiny, 36, 48).eval(), []
    encoder.frozen.register_forward_hook(lambda *_: passes.append(1))
    images = torch.randint(255, (4, 36, 48, 3), dtype=torch.uint8)
    with torch.no_grad():
        acted = encoder(images, None)
    torch.testing.assert_close(encoder(images.flip(0), None), acted.flip(0))
    assert len(passes) == 1
    encoder.load_state_dict((other := ResNetEncoder(tiny, 36, 48).eval()).state_dict())
    torch.testing.assert_close(encoder(images, None), other(images, None))
