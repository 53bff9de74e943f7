"""Muon for the hidden convolutions, and AdamW for the rest. A step can be part of a CUDA graph."""

import torch
from torch import Tensor

from training.pupil.networks import Network

MOMENTUM = 0.95
WEIGHT_DECAY = 0.03
MUON_RATE = 0.012
ADAM_RATE = 0.004


def orthogonalised(matrices: Tensor) -> Tensor:
    """Newton-Schulz iterations, which bring each matrix's singular values near 1."""
    x = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-9)).bfloat16()
    for _ in range(5):
        gram = x @ x.mT
        x = 3.4445 * x + (-4.775 * gram + 2.0315 * gram @ gram) @ x
    return x.float()


class Optimiser:
    def __init__(self, *networks: Network) -> None:
        self._hidden = [layer.weight for network in networks for layer in network.convolutions[:-1]]
        rest = [parameter for network in networks for parameter in network.parameters()
                if all(parameter is not weight for weight in self._hidden)]
        device = rest[0].device
        self._rate = torch.zeros((), device=device)
        self._adam = torch.optim.AdamW(rest, torch.zeros((), device=device), (0.9, 0.98),
                                       weight_decay=0.01, fused=True, capturable=rest[0].is_cuda)
        # Zeros pad all gradients to one shape, so that they are orthogonalised as one batch.
        shape = (len(self._hidden), max(len(weight) for weight in self._hidden),
                 max(weight[0].numel() for weight in self._hidden))
        self._gradients, self._momenta, self._updates = torch.zeros(3, *shape, device=device)

    def set_progress(self, share: float) -> None:
        """The rate rises over the first fiftieth of the training, and falls to 0 at its end."""
        factor = min(50 * share, 1, (1 - share) / 0.8)
        self._rate.fill_(MUON_RATE * factor)
        self._adam.param_groups[0]["lr"].fill_(ADAM_RATE * factor)

    def _views(self, batch: Tensor) -> list[Tensor]:
        return [matrix[:len(weight), :weight[0].numel()].view_as(weight)
                for matrix, weight in zip(batch, self._hidden)]

    @torch.no_grad()
    def step(self) -> None:
        torch._foreach_copy_(self._views(self._gradients), [weight.grad for weight in self._hidden])
        self._momenta.lerp_(self._gradients, 1 - MOMENTUM)
        ahead = self._gradients.lerp(self._momenta, MOMENTUM)
        self._updates.copy_(orthogonalised(ahead) * self._rate)
        torch._foreach_mul_(self._hidden, 1 - WEIGHT_DECAY * self._rate)
        torch._foreach_sub_(self._hidden, self._views(self._updates))
        self._adam.step()
