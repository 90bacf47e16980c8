"""Time both presets' networks on one device. It needs no footage, dlib or PyAV, so it runs on a bare GPU server.

python benchmarks/networks.py [cuda|mps|cpu]
"""

import sys
import time
from collections.abc import Callable

import numpy as np
import torch

from reenact import Target
from reenact.lfc.adversarial import Trainer
from reenact.lfc.devices import choose_device
from reenact.lfc.features import pretrained_features
from reenact.lfc.renderer import Renderer
from reenact.settings import PRESETS, PresetName

SECONDS = 3.0


def seconds_each(work: Callable[[], object]) -> float:
    """The median time of a call, after two to warm up."""
    times: list[float] = []
    while len(times) < 5 or sum(times[2:]) < SECONDS:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return float(np.median(times[2:]))


def measure(name: PresetName, size: int, device: torch.device) -> str:
    preset, target = PRESETS[name], Target.load()
    face = target.neutral * size / target.size
    renderer = Renderer(size, face, target.renderer("cpu").prior if preset.prior else None)
    trainer = Trainer(preset, pretrained_features("resnet18", len(preset.layer_weights)), device)
    renderer.load_generator(preset, trainer.tensors(), str(device))
    condition = renderer.condition(face, target.portrait("cpu") if preset.prior else None)
    examples = torch.from_numpy(np.concatenate([condition, condition[..., :3]], 2))[None].to(device)
    step = seconds_each(lambda: trainer.step(*trainer.sample(examples)).l1.item())
    frame = seconds_each(lambda: renderer.render(face))
    return f"| `{name}`, {size} px | {len(trainer.sample(examples)[0]) / step:.1f} | {1000 * frame:.1f} |"


if __name__ == "__main__":
    chosen = choose_device(sys.argv[1] if sys.argv[1:] else None)
    print(torch.cuda.get_device_name(chosen) if chosen.type == "cuda" else chosen, "torch", torch.__version__)
    print("| Preset | Training, examples a second | Landmarks to picture, ms |\n|---|---|---|")
    for preset_name, side in (("fast", 256), ("paper", 256), ("paper", 512)):
        print(measure(preset_name, side, chosen), flush=True)
