"""Algorithm 1: training the generator against the discriminator, for a set time, resumably."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.func import functional_call

from reenact.arrays import Array
from reenact.errors import ReenactError
from reenact.files import SAVE_EVERY, replacing
from reenact.lfc import losses, team
from reenact.lfc.devices import mixed_precision
from reenact.lfc.features import Features
from reenact.lfc.networks import Generator, PatchGAN, to_network
from reenact.progress import Progress
from reenact.settings import Preset


@dataclass(frozen=True)
class Losses:
    discriminator: Tensor
    adversarial: Tensor
    l1: Tensor
    identity: Tensor


class Trainer:
    def __init__(self, preset: Preset, features: Features, device: torch.device, seed: int = 0) -> None:
        """Line 1."""
        torch.manual_seed(seed)
        self.preset, self.device, self.seed = preset, device, seed
        self.generator, self.discriminator, self.features = Generator(preset), PatchGAN(preset), features
        for network in (self.generator, self.discriminator, self.features):
            network.to(device).to(memory_format=torch.channels_last)
        self.optimisers = [
            torch.optim.Adam(network.parameters(), preset.learning_rate, preset.betas, fused=True)
            for network in (self.discriminator, self.generator)
        ]
        self._shared = team.together(self.generator), team.together(self.discriminator)
        self.steps, self.seconds = 0, 0.0
        self._reseed()

    def _reseed(self) -> None:
        """Dropout that differs between processes, and after resuming from that of the first steps."""
        torch.manual_seed(self.seed + self.steps * team.members() + team.rank())

    def step(self, condition: Tensor, real: Tensor) -> Losses:
        """Lines 5 to 10. Both networks' losses are taken before either is updated."""
        generator, discriminator = self._shared
        with mixed_precision(self.device, training=True):
            fake = generator(condition).float()
            both = discriminator(torch.cat([condition, condition]), torch.cat([real, fake.detach()])).float()
            frozen = {name: value.detach() for name, value in self.discriminator.named_parameters()}
            found = Losses(
                losses.discriminator_loss(*both.chunk(2)),
                losses.adversarial_loss(functional_call(self.discriminator, frozen, (condition, fake)).float()),
                losses.l1_loss(real, fake),
                losses.identity_loss(self.features(real), self.features(fake), self.preset.layer_weights).float(),
            )
        for optimiser in self.optimisers:
            optimiser.zero_grad()
        found.discriminator.backward()
        losses.total_loss(found.adversarial, found.l1, found.identity, self.preset).backward()
        for optimiser in self.optimisers:
            optimiser.step()
        self.steps += 1
        return found

    def sample(self, examples: Tensor) -> tuple[Tensor, Tensor]:
        """Line 4: conditions and real pictures, from (n, side, side, channels) examples that end in the real one."""
        random = np.random.default_rng([self.seed, self.steps, team.rank()])  # a resumed run draws what it would have
        count, side = examples.shape[:2]
        patch = round(side * self.preset.patch / 16) * 16
        batch = self.preset.batch if self.device.type == "cpu" else self.preset.gpu_batch
        places = random.integers(0, (count, side - patch + 1, side - patch + 1), (batch, 3)).tolist()
        both = torch.stack([examples[i, y : y + patch, x : x + patch] for i, y, x in places])
        return to_network(both[..., :-3].contiguous()), to_network(both[..., -3:].contiguous())

    def run(self, examples: Array, seconds: float, checkpoint: Path, progress: Progress) -> None:
        """Lines 2 to 11, until `seconds` have been spent on them, counting what the checkpoint has spent."""
        state = torch.load(checkpoint, "cpu", weights_only=True) if checkpoint.exists() else None
        saved = state["seconds"] if state else 0.0
        for found in self._steps(*team.from_first((examples, seconds, state))):
            if self.seconds - saved >= SAVE_EVERY or self.seconds >= seconds:
                if not found.l1.isfinite():
                    raise ReenactError("Training has diverged. Start again with another --seed, and --overwrite.")
                self.save(checkpoint)
                saved = self.seconds
            progress("Training the generator", min(self.seconds, seconds), seconds)

    def assist(self) -> None:
        """What the team's other processes do while the first is in `run`."""
        nothing: Any = None
        for _ in self._steps(*team.from_first(nothing)):
            pass

    def _steps(self, examples: Array, seconds: float, state: dict[str, Any] | None) -> Iterator[Losses]:
        if state:
            self.restore(state)
        resident = torch.from_numpy(examples).to(self.device)
        while self.seconds < seconds:
            began = time.monotonic()  # so that saving and previews are not counted as training
            if self.preset.anneal:
                share = min((self.steps + 1) / 30, (1 + math.cos(math.pi * self.seconds / seconds)) / 2)
                for optimiser in self.optimisers:
                    optimiser.param_groups[0]["lr"] = share * self.preset.learning_rate
            found = self.step(*self.sample(resident))
            self.seconds = team.from_first(self.seconds + time.monotonic() - began)  # all must stop at the same step
            yield found

    def _parts(self) -> list[torch.nn.Module | torch.optim.Optimizer]:
        return [self.generator, self.discriminator, *self.optimisers]

    def save(self, path: Path) -> None:
        state = {"parts": [part.state_dict() for part in self._parts()], "steps": self.steps, "seconds": self.seconds}
        with replacing(path) as partial, partial.open("wb") as file:
            torch.save(state, file)

    def restore(self, state: dict[str, Any]) -> None:
        for part, saved in zip(self._parts(), state["parts"], strict=True):
            part.load_state_dict(saved)
        self.steps, self.seconds = state["steps"], state["seconds"]
        self._reseed()

    def tensors(self) -> dict[str, Array]:
        return {name: value.half().cpu().numpy() for name, value in self.generator.state_dict().items()}
