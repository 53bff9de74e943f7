"""What the networks learn from a batch of drawn eyes."""

import torch
from torch import Tensor
from torch.nn import functional

from training.pupil import network_io as io
from training.pupil.networks import Network

DETECTOR_SIDE = 144
# Shares of a pupil's area. Between the two, either answer is right.
PRESENT_AREA = 0.25
ABSENT_AREA = 0.1
# What counts as accurate. It is tighter than what `confidence` promises, since real eyes are harder
# than drawn ones.
CENTRE_TOLERANCE = 0.19  # In radii.
LEAST_TOLERANCE_PX = 1.2
LOG_RADIUS_TOLERANCE = 0.14

Truth = dict[str, Tensor]


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / (weights.sum() + 1e-3)


def true_circles(truth: Truth, near_x: Tensor) -> Tensor:
    """The pupil on the same side as each x, of a picture that may have two."""
    x, y, radius, mirror = (truth[name][:, None] for name in ("x", "y", "radius", "mirror_x"))
    x = torch.where(near_x > mirror, 2 * mirror - x, x)
    return torch.stack((x, y.expand_as(x), radius.expand_as(x)), -1)


def circle_errors(found: Tensor, true: Tensor) -> tuple[Tensor, Tensor]:
    """Of the centre in true radii, and of the radius's log."""
    distance = ((found - true)[..., :2].square().sum(-1) + 1e-6).sqrt()
    return distance / true[..., 2], (found[..., 2] / true[..., 2]).log().abs()


def detector_loss(cells: Tensor, circles: Tensor, pixel: Tensor, truth: Truth) -> Tensor:
    centres = io.cell_centres(cells, pixel)
    true = true_circles(truth, centres[..., 0])
    radius = true[..., 2]
    distance = (centres - true[..., :2]).norm(dim=-1)
    cell = io.CELL_SIDE * pixel[:, None]
    area = truth["visible_area"][:, None]
    central = (distance < (0.5 * radius).maximum(0.72 * cell)) & (area >= PRESENT_AREA)
    near = (distance < radius.maximum(1.2 * cell)) & (area > ABSENT_AREA)

    logits = cells.flatten(2).mT[..., io.CELL_POLARITIES]
    is_bright = truth["is_bright"][:, None] > 0
    polarity = torch.stack((~is_bright, is_bright), -1)
    missed = (functional.softplus(-logits) * polarity).sum(-1)
    invented = logits.masked_fill(near[..., None] & polarity, -30).logsumexp((1, 2))
    centre_error, radius_error = circle_errors(circles, true)
    error = centre_error * radius / (radius + 0.25 * cell) + radius_error
    shares = [where / where.sum(1, keepdim=True).clamp(min=1) for where in (central, near)]
    return (weighted_mean(missed, shares[0]) + functional.softplus(invented).mean()
            + 2 * weighted_mean(error, shares[0] + 0.5 * shares[1]))


def refiner_loss(outputs: Tensor, crops: Tensor, truth: Truth) -> tuple[Tensor, Tensor]:
    """The loss, and for each crop whether its pupil was found."""
    true = true_circles(truth, crops[..., 0])
    area = truth["visible_area"][:, None]
    away = (crops - true)[..., :2].norm(dim=-1) / crops[..., 2].maximum(true[..., 2])
    size = true[..., 2] / crops[..., 2]
    # The second eye's shape and sectors are mirrored, so crops on it are left out.
    counts = crops[..., 0] < truth["mirror_x"][:, None]
    in_reach = (away < 1.6) & (size > 0.1) & (size < 3.5) & (area > ABSENT_AREA)
    present = (away < 1) & (size > 0.18) & (size < 2.2) & (area >= PRESENT_AREA)

    centre_error, radius_error = circle_errors(io.refined_circles(crops, outputs), true)
    shape = torch.stack((truth["cosine"], truth["sine"]), -1)[:, None]
    shape_error = (outputs[..., io.REFINED_SHAPE] - shape).abs().sum(-1)
    error = centre_error + 1.5 * radius_error + shape_error
    tolerance = (LEAST_TOLERANCE_PX / true[..., 2]).clamp(min=CENTRE_TOLERANCE)
    is_hit = (centre_error < tolerance) & (radius_error < LOG_RADIUS_TOLERANCE) & (area > 0)

    logits = functional.pad(outputs[..., io.REFINED_POLARITIES], (1, 0))
    classes = (present * (1 + truth["is_bright"][:, None])).long()
    cross_entropy = functional.binary_cross_entropy_with_logits
    sectors = outputs[..., io.REFINED_SECTORS]
    terms = (
        # The root keeps pupils that cannot be made out from drowning the rest.
        (5 * (error + 0.04).sqrt(), in_reach * (0.3 + 0.7 * present)),
        (1.5 * functional.cross_entropy(logits.mT, classes, reduction="none"), present | ~in_reach),
        (0.7 * cross_entropy(outputs[..., io.REFINED_ACCURATE], is_hit.float(), reduction="none"),
         torch.ones_like(error)),
        (0.1 * (outputs[..., io.REFINED_ERROR]
                - (centre_error + radius_error).detach().log()).abs(), present),
        (1.5 * cross_entropy(sectors, truth["sectors"][:, None].expand_as(sectors),
                             reduction="none").mean(-1), present))
    return sum(weighted_mean(values, weights * counts) for values, weights in terms), is_hit


def jittered(circles: Tensor, spread: float) -> Tensor:
    noise = torch.randn_like(circles) * spread * 2 * torch.rand_like(circles[..., :1])
    radius = circles[..., 2:]
    return torch.cat((circles[..., :2] + noise[..., :2] * radius,
                      (radius * noise[..., 2:].exp()).clamp(1.5, 400)), -1)


@torch.no_grad()
def choose_crops(refiner: Network, pictures: Tensor, sizes: Tensor, proposals: Tensor,
                 truth: Truth) -> Tensor:
    """Four for each picture, as a search would meet them, so that the odds are calibrated."""
    def circle(*names: str) -> Tensor:
        return torch.stack([truth[name] for name in names], -1)[:, None]

    def either(share: float, one: Tensor, other: Tensor) -> Tensor:
        return one.where(torch.rand_like(one[..., :1]) < share, other)

    best, second = jittered(proposals, 0.05).split(1, 1)
    rival = either(0.5, second, jittered(circle("outer_x", "outer_y", "outer_radius"), 0.15))
    start = either(0.8, best, rival)
    refiner.eval()
    outputs = refiner(io.refiner_input(pictures, sizes, start)).flatten(1)[:, None]
    refiner.train()
    return torch.cat((jittered(io.refined_circles(start, outputs), 0.04), best, rival,
                      jittered(circle("x", "y", "radius"), 0.25)), 1)


def batch_losses(detector: Network, refiner: Network, pictures: Tensor, truth: Truth) -> Tensor:
    """The detector's loss, the refiner's, and the share of visible pupils that a search finds."""
    sizes = truth["side"][:, None].expand(-1, 2)
    pixel = truth["side"] / DETECTOR_SIDE
    cells = detector(io.detector_input(pictures, sizes, pixel, (DETECTOR_SIDE, DETECTOR_SIDE)))
    circles = io.cell_circles(cells, pixel)
    proposals, _ = io.best_circles(cells.detach(), circles.detach(), 2)
    crops = choose_crops(refiner, pictures, sizes, proposals, truth)
    outputs = refiner(io.refiner_input(pictures, sizes, crops)).view(*crops.shape[:2], -1)
    loss, is_hit = refiner_loss(outputs, crops, truth)
    return torch.stack((detector_loss(cells, circles, pixel, truth), loss,
                        weighted_mean(is_hit[:, 0], truth["visible_area"] >= PRESENT_AREA)))
