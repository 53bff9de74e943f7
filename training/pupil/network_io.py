"""The networks' inputs and outputs for batches, as kernels/pupil/network_io.cl defines them.

Circles are tensors whose last dimension is x, y and the radius, in a picture's pixels.
"""

import torch
from torch import Tensor

TAPS = 4
CROP_SIDE = 64
CROP_WINDOW = 24
CELL_SIDE = 8
MAX_ACTIVATION = 127

CELL_POLARITIES = slice(0, 2)
CELL_OFFSET = slice(2, 4)
CELL_RADIUS = slice(4, 5)
REFINED_OFFSET = slice(0, 2)
REFINED_RADIUS = slice(2, 3)
REFINED_SHAPE = slice(3, 5)
REFINED_POLARITIES = slice(5, 7)
REFINED_ACCURATE = 7
REFINED_ERROR = 8
REFINED_SECTORS = slice(16, 32)

Spans = tuple[Tensor, Tensor]  # Middles and lengths, by picture, input and pixel.


def tap_matrix(spans: Spans, sizes: Tensor, canvas: int) -> Tensor:
    """How often each input pixel takes each of a picture's rows or columns."""
    middles, lengths = spans
    offsets = (torch.arange(TAPS, device=middles.device) + 0.5) / TAPS - 0.5
    places = middles[..., None] + lengths.clamp(min=1)[..., None] * offsets
    taps = places.minimum(sizes[:, None, None, None] - 1).clamp(min=0).long()
    matrix = middles.new_zeros(*middles.shape, canvas)
    return matrix.scatter_add_(-1, taps, torch.ones_like(places))


def encode(sums: Tensor, inside: Tensor, window: Tensor) -> Tensor:
    def mean(values: Tensor, where: Tensor) -> Tensor:
        total = (values * where).sum((-2, -1), keepdim=True)
        return total / where.sum((-2, -1), keepdim=True).clamp(min=1)

    def compress(difference: Tensor, half_range: Tensor) -> Tensor:
        return 64 + 63.5 * difference / (difference.abs() + half_range + 1e-3)

    lowest = sums.where(inside, 1e9).amin((-2, -1), keepdim=True)
    levels = (sums - lowest).clamp(min=0)
    middle = mean(levels, inside)
    window_mean = mean(levels, window)
    window_dark = mean(levels, window & (levels <= window_mean))
    channels = (compress(levels - middle, 1.5 * mean((levels - middle).abs(), inside)),
                0.5 + MAX_ACTIVATION * levels / (levels + middle / 3 + 1e-3),
                compress(levels - window_dark, window_mean - window_dark),
                torch.full_like(levels, MAX_ACTIVATION))
    codes = torch.stack(channels, -1).floor() * inside[..., None]
    return codes.flatten(0, 1).permute(0, 3, 1, 2)


def sample(pictures: Tensor, sizes: Tensor, across: Spans, down: Spans) -> tuple[Tensor, Tensor]:
    """Each input pixel's sum, and whether it is inside. `sizes` has widths and heights."""
    columns = tap_matrix(across, sizes[:, 0], pictures.shape[2])
    rows = tap_matrix(down, sizes[:, 1], pictures.shape[1])
    strips = (rows.flatten(1, 2) @ pictures).unflatten(1, rows.shape[1:3])
    has_column = (across[0] >= 0) & (across[0] < sizes[:, 0, None, None])
    has_row = (down[0] >= 0) & (down[0] < sizes[:, 1, None, None])
    return strips @ columns.mT, has_row[..., None] & has_column[..., None, :]


def detector_input(pictures: Tensor, sizes: Tensor, pixel: Tensor,
                   shape: tuple[int, int]) -> Tensor:
    """`shape` is the input's width and height, and `pixel` the side of its pixels."""
    length = pixel[:, None, None]
    across, down = ((torch.arange(side, device=pixel.device) + 0.5) * length for side in shape)
    sums, inside = sample(pictures, sizes, (across, length), (down, length))
    return encode(sums, inside, inside)


def refiner_input(pictures: Tensor, sizes: Tensor, circles: Tensor) -> Tensor:
    """One input for each circle of each picture."""
    u = (torch.arange(CROP_SIDE, device=circles.device) + 0.5) * 2 / CROP_SIDE - 1
    x, y, radius = circles[..., None].unbind(-2)
    offsets = 0.5 + radius * u * (2.2 + 2.8 * u**2)
    lengths = radius * 2 / CROP_SIDE * (2.2 + 8.4 * u**2)
    sums, inside = sample(pictures, sizes, (x + offsets, lengths), (y + offsets, lengths))
    central = u.abs() < CROP_WINDOW / CROP_SIDE
    return encode(sums, inside, inside & central & central[:, None])


def cell_centres(cells: Tensor, pixel: Tensor) -> Tensor:
    """By picture and cell. `cells` is the detector's output."""
    ys, xs = (torch.arange(side, device=cells.device) + 0.5 for side in cells.shape[2:])
    grid = torch.stack(torch.meshgrid(xs, ys, indexing="xy"), -1).flatten(0, 1)
    return grid * CELL_SIDE * pixel[:, None, None] - 0.5


def cell_circles(cells: Tensor, pixel: Tensor) -> Tensor:
    outputs = cells.flatten(2).mT
    half_cell = CELL_SIDE / 2 * pixel[:, None, None]
    radius = half_cell * outputs[..., CELL_RADIUS].clamp(-4, 4).exp()
    centre = cell_centres(cells, pixel) + outputs[..., CELL_OFFSET] * (radius + half_cell)
    return torch.cat((centre, radius), -1)


def best_circles(cells: Tensor, circles: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The proposals and their scores."""
    scores = cells.flatten(2).mT[..., CELL_POLARITIES].amax(-1)
    proposals, proposal_scores = [], []
    for _ in range(count):
        score, index = scores.max(1, keepdim=True)
        best = circles.gather(1, index[..., None].expand(-1, -1, 3))
        larger = circles[..., 2].maximum(best[..., 2])
        is_same = ((larger < 1.7 * circles[..., 2].minimum(best[..., 2]))
                   & ((circles - best)[..., :2].norm(dim=-1) < larger))
        scores = scores.masked_fill(is_same, -1e30)
        proposals.append(best)
        proposal_scores.append(score)
    return torch.cat(proposals, 1), torch.cat(proposal_scores, 1)


def refined_circles(crops: Tensor, outputs: Tensor) -> Tensor:
    radius = crops[..., 2:]
    return torch.cat((crops[..., :2] + outputs[..., REFINED_OFFSET] * radius,
                      radius * outputs[..., REFINED_RADIUS].clamp(-4, 4).exp()), -1)
