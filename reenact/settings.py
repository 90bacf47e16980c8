"""The choices a user makes, and the presets behind them. Nothing heavy is imported here."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from reenact.plumbing.errors import ReenactError

ConverterName: TypeAlias = Literal["relative", "paper", "none"]
PresetName: TypeAlias = Literal["fast", "paper"]
FeaturesName: TypeAlias = Literal["resnet18", "vgg19"]
SystemName: TypeAlias = Literal["lfm", "template"]  # LFMTP-GAN, and TP-GAN
Size: TypeAlias = Literal[256, 512]
Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]
MAX_STRENGTH = 2.0
Strength: TypeAlias = Annotated[float, Field(ge=0, le=MAX_STRENGTH)]

DEFAULT_TARGET = "blend"
FRONTAL_WIDTH = 0.25
MAX_VIDEO_PIXELS = 8192 * 4320  # 8K
# The paper's (alpha, beta) for merged face 1, which gives the cheek, and for merged face 2, which gives the rest.
CHEEK_WEIGHTS = (0.6, 0.6)
REST_WEIGHTS = (0.4, 0.4)


@dataclass(frozen=True, kw_only=True)
class Optimising:
    """Adam's settings. The defaults are the paper's values."""

    learning_rate: float = 2e-4
    betas: tuple[float, float] = (0.5, 0.999)
    anneal: bool = False  # whether the learning rate falls to zero as the time runs out


@dataclass(frozen=True, kw_only=True)
class Preset(Optimising):
    """One recipe for the LFC. The defaults are the paper's values."""

    prior: bool  # whether the generator mends an appearance prior, or draws the whole picture from the landmark map
    generator: tuple[int, ...]  # channels at each level of the U-Net
    discriminator: tuple[int, ...]
    features: FeaturesName
    minutes: float
    gpu_minutes: float
    batch: int = 1
    gpu_batch: int = 8
    patch: float = 1.0  # the share of the generator's window, by side, that one training example covers
    l1_weight: float = 100.0  # lambda 1
    identity_weight: float = 10.0  # lambda 2
    layer_weights: tuple[float, ...] = (1 / 32, 1 / 16, 1 / 8, 1 / 4, 1.0)  # W


PRESETS: dict[PresetName, Preset] = {
    "paper": Preset(
        prior=False,
        generator=(64, 128, 256, 512, 512, 512, 512, 512),
        discriminator=(64, 128, 256, 512),
        features="vgg19",
        minutes=60,
        gpu_minutes=60,
    ),
    "fast": Preset(
        prior=True,
        generator=(16, 24, 32),
        discriminator=(16, 32, 48),
        features="resnet18",
        minutes=2,
        gpu_minutes=0.5,
        batch=4,
        gpu_batch=32,
        patch=0.5,
        l1_weight=20,
        layer_weights=(1.0, 1.0),
        learning_rate=2e-3,
        betas=(0.8, 0.99),
        anneal=True,
    ),
}


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class FootageSettings(Settings):
    size: Size
    face: int | None = Field(ge=1)


class TrainSettings(Settings):
    preset: PresetName
    size: Size
    minutes: float = Field(ge=0)
    features: FeaturesName
    seed: int = Field(ge=0, lt=2**32)


class FrontalSettings(Settings):
    system: SystemName
    width: float = Field(gt=0, le=1)  # the share of the published channels
    guide: bool
    minutes: float = Field(gt=0)
    seed: int = Field(ge=0, lt=2**32)


class RunSettings(Settings):
    converter: ConverterName
    expression: Strength
    pose: Strength
    label: bool
    side_by_side: bool
    full_frame: bool
    face: int | None = Field(ge=1)
    cheek_weights: tuple[Share, Share]
    rest_weights: tuple[Share, Share]


Model = TypeVar("Model", bound=BaseModel)


def checked(model: type[Model], **values: object) -> Model:
    """The values as a model, or a one-line error about the first that is wrong."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise ReenactError(f"{first['loc'][0]} cannot be {first['input']!r:.60}. {first['msg']}.") from None
