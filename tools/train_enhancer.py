"""Train the shipped enhancer, spkver/features/enhancer.mdl. This script alone needs PyTorch, 2.9 or later.

DATA_DIR holds clean speech, of which the items in BACKGROUND are used. ROOMS is a folder of impulse responses, and
NOISES one of sounds without speech. Generated rooms and noises are used beside them.

\b
  python -m tools.train_enhancer DATA_DIR BACKGROUND ROOMS NOISES spkver/features/enhancer.mdl
"""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import scipy.fft
import soxr
import torch
from torch import Tensor, nn

from spkver.arrays import Floats
from spkver.corpora.sound_folders import noises_in, rooms_in
from spkver.features import enhancement
from spkver.features.acoustics import random_noise, random_room
from spkver.features.augmentation import Channels, Source
from spkver.features.cepstra import enhancer_bands
from spkver.features.enhancement import BANDS, DILATIONS, FRAMES_PER_STEP
from spkver.io.audio_items import AudioItems
from spkver.io.models import write_model
from spkver.parts import Part
from tools.arguments import training_arguments

RATE = 8000
BANK = enhancer_bands(RATE)
CLIP_FRAMES = 600
CLIP = (CLIP_FRAMES - 1) * BANK.shift + BANK.width  # samples
SPEEDS = (0.85, 1.18)
SHORT_ITEM_CLIPS, SHORT_ITEM_SHARE = 6, 3  # items of a few clips bring most of the voices, so they are used more often
SOUNDS, RECORDED_SHARE, CLEAN_SHARE = 2000, 0.4, 0.04
HIDDEN, BATCH_CLIPS, LEARNING_RATE, WEIGHT_DECAY = 160, 12, 3e-3, 0.05
ENVELOPE_CEPSTRA, DETAIL_WEIGHT, PAUSE_WEIGHT, OFFSET_WEIGHT = 24, 0.3, 0.2, 0.1


def varied(recorded: Source, generated: Source, rng: np.random.Generator) -> Source:
    """Draws from a stock of sounds. The few recorded ones are stretched, so that the network cannot learn them."""
    stock = [
        soxr.resample(recorded(RATE, rng), RATE, RATE * rng.uniform(0.7, 1.3), "LQ")
        if rng.random() < RECORDED_SHARE
        else generated(RATE, rng)
        for _ in range(SOUNDS)
    ]
    return lambda _, rng: stock[rng.integers(SOUNDS)]


def levels_of(samples: Floats) -> Floats:
    return enhancement.relative_levels(BANK.energies(BANK.frames(samples)))[0].astype(np.float16)


def examples(audio: AudioItems, channels: Channels, passes: int, rng: np.random.Generator) -> Iterator[Floats]:
    """(2, CLIP_FRAMES, BANDS): the levels as heard, and the clean ones."""
    for _, samples in audio.map(RATE, lambda _, samples: samples):
        for _ in range(passes * (SHORT_ITEM_SHARE if len(samples) < SHORT_ITEM_CLIPS * CLIP else 1)):
            voice = soxr.resample(samples, RATE * rng.uniform(*SPEEDS), RATE)
            for start in range(rng.integers(len(voice) % CLIP + 1), len(voice) - CLIP + 1, CLIP):
                clean = voice[start : start + CLIP]
                heard = clean if rng.random() < CLEAN_SHARE else channels(clean, RATE, rng)
                yield np.array([levels_of(heard), levels_of(clean)])


class Enhancer(nn.Module):
    """`enhancement.corrections` for batches. Its constant factors only ease training, and go into `arrays`."""

    def __init__(self) -> None:
        super().__init__()
        self.first, self.summary = nn.Linear(FRAMES_PER_STEP * BANDS, HIDDEN), nn.Linear(2 * BANDS, HIDDEN, False)
        self.taps = nn.ModuleList(nn.Linear(3 * HIDDEN, HIDDEN, False) for _ in DILATIONS)
        self.pooled = nn.ModuleList(nn.Linear(HIDDEN, HIDDEN) for _ in DILATIONS)
        self.last = nn.Linear(HIDDEN, FRAMES_PER_STEP * BANDS)
        self.last.weight.data *= 0.1

    def forward(self, levels: Tensor) -> Tensor:
        mean = levels.mean(1, keepdim=True)
        centered = levels - mean
        summary = torch.cat([mean + 2, centered.square().mean(1, keepdim=True).sqrt() - 2], 2)
        hidden = self.first(0.5 * centered.view(len(levels), -1, FRAMES_PER_STEP * BANDS)) + self.summary(summary)
        for dilation, taps, pooled in zip(DILATIONS, self.taps, self.pooled, strict=True):
            padded = nn.functional.pad(hidden, (0, 0, dilation, dilation))
            read = torch.cat([padded[:, : -2 * dilation], hidden, padded[:, 2 * dilation :]], 2)
            hidden = hidden.add(torch.relu(taps(read) + pooled(hidden.mean(1, keepdim=True))), alpha=0.5)
        return self.last(hidden).view(levels.shape)

    def arrays(self) -> dict[str, Floats]:
        arrays = {
            "first": 0.5 * self.first.weight.T,
            "summary": self.summary.weight.T,
            "first_bias": self.first.bias + self.summary(torch.tensor([2.0] * BANDS + [-2.0] * BANDS)),
            "last": self.last.weight.T,
            "last_bias": self.last.bias,
        }
        for layer, (taps, pooled) in enumerate(zip(self.taps, self.pooled, strict=True)):
            arrays[f"taps{layer}"] = 0.5 * taps.weight.T.reshape(3, HIDDEN, HIDDEN)
            arrays[f"pooled{layer}"], arrays[f"bias{layer}"] = 0.5 * pooled.weight.T, 0.5 * pooled.bias
        return {name: array.detach().contiguous().half().numpy() for name, array in arrays.items()}


def loss_of(errors: Tensor, clean: Tensor, cosines: Tensor) -> Tensor:
    """Squared errors, counted most where the front end will use them: in the envelope of loud frames, less its mean."""
    weights = PAUSE_WEIGHT + torch.sigmoid(2 * (clean.mean(2, keepdim=True) + 4))
    weights = weights / weights.sum(1, keepdim=True)
    offsets = (weights * errors).sum(1, keepdim=True)
    squares = ((errors - offsets) @ cosines).square()
    return (weights * squares).sum(1).mean() + OFFSET_WEIGHT * offsets.square().mean()


def train(clips: list[Floats], steps: int, rng: np.random.Generator) -> Enhancer:
    network = Enhancer()
    cosines = torch.tensor(scipy.fft.dct(np.eye(BANDS, dtype=np.float32), norm="ortho"))
    cosines[:, ENVELOPE_CEPSTRA:] *= DETAIL_WEIGHT**0.5
    large = [layer.weight for layer in (network.first, *network.taps, network.last)]
    rest = [parameter for parameter in network.parameters() if all(parameter is not other for other in large)]
    optimizers = [
        torch.optim.Muon(large, LEARNING_RATE, WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, LEARNING_RATE, (0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True),
    ]
    losses = []
    for step in range(steps):
        batch = np.array([clips[index] for index in rng.integers(len(clips), size=BATCH_CLIPS)])
        heard, clean = torch.from_numpy(batch).float().unbind(1)
        with torch.autocast("cpu", torch.bfloat16):
            corrections = network(heard)
        loss = loss_of(heard - clean + corrections, clean, cosines)
        network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * min((step + 1) / 100, 1 - step / steps)
            optimizer.step()
        losses.append(loss.item())
        if len(losses) % 500 == 0:
            click.echo(f"step {len(losses)}: loss {np.mean(losses[-500:]):.4f}", err=True)
    return network


@click.command(help=__doc__)
@click.option("--steps", default=9000, show_default=True)
@click.option("--passes", default=3, show_default=True, help="Distorted versions of each item.")
@training_arguments
def main(data_dir: Path, background: Path, rooms: Path, noises: Path, model: Path, **settings: int) -> None:
    torch.manual_seed(settings["seed"])
    torch.set_flush_denormal(True)
    rng = np.random.default_rng(settings["seed"])
    audio = AudioItems.of_folder(data_dir, items=background, part=Part(1, 1), channel=None, skip_failed=False)
    channels = Channels(varied(rooms_in(rooms), random_room, rng), varied(noises_in(noises), random_noise, rng), 0)
    network = train(list(examples(audio, channels, settings["passes"], rng)), settings["steps"], rng)
    write_model(model, "enhancer", network.arrays(), settings=settings, input={})


if __name__ == "__main__":
    main()
