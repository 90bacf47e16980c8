"""Training a generator against a discriminator: for a set time, resumably, in one process or in a team of them."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from reenact.plumbing.arrays import Array
from reenact.plumbing.errors import ReenactError
from reenact.plumbing.files import SAVE_EVERY, replacing
from reenact.plumbing.progress import Progress
from reenact.settings import Optimising
from reenact.training import process_group


class Loop(ABC):
    def __init__(
        self, networks: Callable[[], tuple[nn.Module, nn.Module]], plan: Optimising, device: torch.device, seed: int
    ) -> None:
        """`networks` makes the generator and the discriminator."""
        torch.manual_seed(seed)
        self.device, self.seed, self._plan = device, seed, plan
        self.generator, self.discriminator = (
            net.to(device).to(memory_format=torch.channels_last) for net in networks()
        )
        self.optimisers = [
            torch.optim.Adam(network.parameters(), plan.learning_rate, plan.betas, fused=True)
            for network in (self.discriminator, self.generator)
        ]
        self._shared_generator, self._shared_discriminator = map(
            process_group.together, (self.generator, self.discriminator)
        )
        self.steps, self.seconds = 0, 0.0
        self._reseed()

    @abstractmethod
    def stepper(self, examples: Any) -> Callable[[], Tensor]:
        """What takes one step on these examples, by way of `update`, and returns a loss."""

    def random(self) -> np.random.Generator:
        """For this step's examples. A resumed run draws what it would have, and each process draws its own."""
        return np.random.default_rng([self.seed, self.steps, process_group.rank()])

    def _reseed(self) -> None:
        torch.manual_seed(self.seed + self.steps * process_group.members() + process_group.rank())

    def judged(self, real: Tensor, fake: Tensor, *conditions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Logits on the real and the fake, to train the discriminator; and on the fake, to train the generator."""
        both = self._shared_discriminator(*(torch.cat([x, x]) for x in conditions), torch.cat([real, fake.detach()]))
        frozen = {name: value.detach() for name, value in self.discriminator.named_parameters()}
        real_logits, fake_logits = both.float().chunk(2)
        return (
            real_logits,
            fake_logits,
            torch.func.functional_call(self.discriminator, frozen, (*conditions, fake)).float(),
        )

    def update(self, discriminator_loss: Tensor, generator_loss: Tensor) -> None:
        for optimiser, loss in zip(self.optimisers, (discriminator_loss, generator_loss), strict=True):
            optimiser.zero_grad()
            loss.backward()
        for optimiser in self.optimisers:
            optimiser.step()
        self.steps += 1

    def run(self, examples: Any, seconds: float, checkpoint: Path, progress: Progress) -> None:
        """Take steps until `seconds` have been spent on them, counting what the checkpoint has spent."""
        state = torch.load(checkpoint, "cpu", weights_only=True) if checkpoint.exists() else None
        saved = state["seconds"] if state else 0.0
        for loss in self._steps(*process_group.from_first((examples, seconds, state))):
            if self.seconds - saved >= SAVE_EVERY or self.seconds >= seconds:
                if not loss.isfinite():
                    raise ReenactError("Training has diverged. Start again with another --seed, and --overwrite.")
                self.save(checkpoint)
                saved = self.seconds
            progress("Training the generator", min(self.seconds, seconds), seconds)

    def assist(self) -> None:
        """What the team's other processes do while the first is in `run`."""
        nothing: Any = None
        for _ in self._steps(*process_group.from_first(nothing)):
            pass

    def _steps(self, examples: Any, seconds: float, state: dict[str, Any] | None) -> Iterator[Tensor]:
        if state:
            self.restore(state)
        step = self.stepper(examples)
        while self.seconds < seconds:
            began = time.monotonic()  # so that saving and previews are not counted as training
            if self._plan.anneal:
                share = min((self.steps + 1) / 30, (1 + math.cos(math.pi * self.seconds / seconds)) / 2)
                for optimiser in self.optimisers:
                    optimiser.param_groups[0]["lr"] = share * self._plan.learning_rate
            loss = step()
            self.seconds = process_group.from_first(
                self.seconds + time.monotonic() - began
            )  # all must stop at the same step
            yield loss

    def _parts(self) -> list[nn.Module | torch.optim.Optimizer]:
        return [self.generator, self.discriminator, *self.optimisers]

    def save(self, path: Path) -> None:
        state = {"parts": [part.state_dict() for part in self._parts()], "steps": self.steps, "seconds": self.seconds}
        torch.save(state, data := BytesIO())  # straight to a file, it would report a full disk as an internal error
        with replacing(path) as partial:
            partial.write_bytes(data.getvalue())

    def restore(self, state: dict[str, Any]) -> None:
        for part, saved in zip(self._parts(), state["parts"], strict=True):
            part.load_state_dict(saved)
        self.steps, self.seconds = state["steps"], state["seconds"]
        self._reseed()  # fresh dropout, not the first steps' again

    def tensors(self) -> dict[str, Array]:
        return {name: value.half().cpu().numpy() for name, value in self.generator.state_dict().items()}
