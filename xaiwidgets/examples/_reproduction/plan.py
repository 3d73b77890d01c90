"""Which networks are trained, and with what settings each is explained."""

from dataclasses import dataclass
from typing import NamedTuple

# "Pairs" compares real rows; "sampled" compares each row with points drawn around it.
PROTOCOLS = {"pairs": "All pairs", "sampled": "Sampled"}
AUTOENCODER = "mnist_autoencoder"


class Network(NamedTuple):
    example: str
    depth: int
    activation: str = "relu"

    def __str__(self) -> str:
        return f"{self.example}-{self.depth}-{self.activation}"


XOR_RELU, XOR_TANH = Network("xor", 2), Network("xor", 2, "tanh")
PETALS_8, PETALS_16 = Network("iris_petals", 8), Network("iris_petals", 16)
MNIST_2, MNIST_4 = Network("mnist", 2), Network("mnist", 4)
SHARP, DISTORTED = Network(AUTOENCODER, 4, "sharp"), Network(AUTOENCODER, 4, "distorted")
# Their studies from the first seed are kept, for the figures.
PICTURED = [XOR_RELU, PETALS_8, PETALS_16, MNIST_2, MNIST_4, SHARP, DISTORTED]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings for one kind of data. None means every row, or the explainer's default."""

    trained_rows: int | None = None
    paired_rows: int | None = None
    sampled_rows: int
    neighbours: int = 10
    ig_least_steps: int = 256
    ig_steps_a_layer: int = 64
    lime_samples: int | None = None
    shap_background: int = 20
    shap_samples: int | None = None


@dataclass(frozen=True, kw_only=True)
class Plan:
    name: str
    depths: tuple[int, ...]
    tables: Settings
    digits: Settings
    autoencoders: Settings

    @property
    def table_3(self) -> list[Network]:
        return [Network(name, depth) for name in ("xor", "iris", "mnist") for depth in self.depths]

    @property
    def networks(self) -> list[Network]:
        return [*self.table_3, XOR_TANH, PETALS_8, PETALS_16, SHARP, DISTORTED]

    def settings_for(self, network: Network) -> Settings:
        by_example = {"mnist": self.digits, AUTOENCODER: self.autoencoders}
        return by_example.get(network.example, self.tables)


FULL = Plan(
    name="full",
    depths=(2, 4, 8, 16),
    tables=Settings(sampled_rows=50, lime_samples=1000),
    digits=Settings(
        trained_rows=1000,
        paired_rows=60,
        sampled_rows=10,
        ig_steps_a_layer=32,
        lime_samples=1600,
        shap_background=2,
        shap_samples=2000,
    ),
    autoencoders=Settings(paired_rows=500, sampled_rows=100),
)

QUICK = Plan(
    name="quick",
    depths=(2, 4),
    tables=Settings(paired_rows=60, sampled_rows=12, neighbours=3, lime_samples=200),
    digits=Settings(
        trained_rows=100,
        paired_rows=25,  # enough to hold the two zeros of Figure 7
        sampled_rows=3,
        neighbours=2,
        lime_samples=1000,
        shap_background=1,
        shap_samples=1600,
    ),
    autoencoders=Settings(trained_rows=500, paired_rows=60, sampled_rows=15, neighbours=3),
)
