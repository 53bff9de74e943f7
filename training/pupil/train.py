"""Trains the pupil's networks on drawn eyes, and writes their weights. It needs a CUDA GPU."""

import argparse
import time
from pathlib import Path

import torch
from torch import Tensor

from training.pupil.generator import columns_of
from training.pupil.generator.gpu import Generator
from training.pupil.losses import batch_losses
from training.pupil.networks import DETECTOR, REFINER, Network
from training.pupil.optimiser import Optimiser

WEIGHTS = Path(__file__).parents[2] / "kernels/pupil/weights.bin"
BATCH = 192
STEPS = 24000
REPORTS = 20


def train(steps: int, seed: int) -> tuple[Network, Network]:
    torch.manual_seed(seed)
    torch.backends.cudnn.deterministic = True
    torch.backends.cuda.matmul.allow_tf32 = True
    detector, refiner = (Network(layers).cuda().to(memory_format=torch.channels_last)
                         for layers in (DETECTOR, REFINER))
    optimiser = Optimiser(detector, refiner)
    generator = Generator(BATCH)
    totals = torch.zeros(3, device="cuda")

    def learn() -> None:
        detector.zero_grad()
        refiner.zero_grad()
        figures: Tensor = batch_losses(detector, refiner, generator.pictures,
                                       columns_of(generator.truths))
        (figures[0] + figures[1]).backward()
        optimiser.step()
        totals.add_(figures.detach())

    # A step is hundreds of small kernels, so it is captured once, after a run on another stream.
    generator.draw(0)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        learn()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        learn()

    start = time.monotonic()
    interval = max(steps // REPORTS, 1)
    totals.zero_()
    for step in range(steps):
        generator.draw((seed * steps + step) * BATCH)
        optimiser.set_progress(step / steps)
        graph.replay()
        if (step + 1) % interval == 0:
            detecting, refining, found = (totals / interval).tolist()
            totals.zero_()
            print(f"step {step + 1}, {time.monotonic() - start:.0f} s: losses {detecting:.3f} and "
                  f"{refining:.3f}, {found:.1%} found", flush=True)
    return detector, refiner


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    parser.add_argument("--checkpoint", type=Path, help="also save the floating-point weights here")
    arguments = parser.parse_args()
    networks = train(arguments.steps, arguments.seed)
    arguments.output.write_bytes(b"".join(network.to_bytes() for network in networks))
    if arguments.checkpoint:
        torch.save([network.state_dict() for network in networks], arguments.checkpoint)


if __name__ == "__main__":
    main()
