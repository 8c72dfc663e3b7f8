"""What training minimises: L1 errors of rotations, root, FK positions and contacts, and two least-squares critics."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn

from ..maths import quat
from .body import Body

LONG, SHORT = 10, 2  # Frames that each critic sees.


class Kinematics:
    """`Body.world` with gradients. Rotations are matrices, which are quicker to chain and have no sign."""

    def __init__(self, body: Body, device: torch.device) -> None:
        self._body = body
        self._rotations, self._places = (
            torch.tensor(usual, dtype=torch.float32, device=device) for usual in (body.rotations, body.places)
        )
        self._turns, self._slides = (
            torch.tensor(np.flatnonzero(mask), device=device) for mask in (body.turns, body.slides)
        )
        # A rotation matrix is linear in the products of its quaternion's parts.
        units = np.eye(4)
        columns = [quat.mul(quat.mul(units[:, None], units[axis]), quat.inverse(units))[..., 1:] for axis in (1, 2, 3)]
        self._to_matrix = torch.tensor(np.stack(columns, axis=-1).reshape(16, 9), dtype=torch.float32, device=device)

    def __call__(self, channels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return, for (count, frames, width) channels, local and world (..., joints, 3, 3) rotations, and places."""
        body, shape = self._body, channels.shape[:2]
        turns = nn.functional.normalize(channels[..., : body.split].reshape(*shape, -1, 4), dim=-1)
        turns = self._rotations.expand(*shape, -1, -1).index_copy(2, self._turns, turns)
        slides = self._places.expand(*shape, -1, -1).index_copy(
            2, self._slides, channels[..., body.split :].reshape(*shape, -1, 3)
        )
        local = ((turns[..., None] * turns[..., None, :]).flatten(-2) @ self._to_matrix).unflatten(-1, (3, 3))
        # With the batch innermost, a product of small matrices is a few long, contiguous multiplications.
        rotations = list(local.permute(2, 3, 4, 0, 1).contiguous().unbind())
        places = list(slides.permute(2, 3, 0, 1).contiguous().unbind())
        for joint, parent in enumerate(body.parents.tolist()):
            if parent >= 0:
                places[joint] = places[parent] + (rotations[parent] * places[joint]).sum(1)
                rotations[joint] = (rotations[parent][:, :, None] * rotations[joint]).sum(1)
        return local, torch.stack(rotations).permute(3, 4, 0, 1, 2), torch.stack(places).permute(2, 3, 0, 1)


def errors(made: tuple[Tensor, ...], true: tuple[Tensor, ...], spread: Tensor, hips: int) -> Tensor:
    """Return the mean L1 errors of local rotations, world rotations, the root and FK positions, from `Kinematics`."""
    local, world, places = (a - b for a, b in zip(made, true, strict=True))
    places = (places / spread).abs()
    return torch.stack([local.abs().mean(), world.abs().mean(), places[:, :, hips].mean(), places.mean()])


class Critics(nn.Module):
    """Each scores every window of the root's velocity, and of the joints' places from it and their velocities."""

    def __init__(self, body: Body, width: int) -> None:
        super().__init__()
        self._hips, self._size, features = body.hips, body.size, 6 * len(body.names) + 3
        self.critics = nn.ModuleList(
            nn.Sequential(
                nn.Conv1d(features, width, frames),
                nn.ReLU(),
                nn.Conv1d(width, width // 2, 1),
                nn.ReLU(),
                nn.Conv1d(width // 2, 1, 1),
            )
            for frames in (LONG, SHORT)
        )

    def forward(self, places: Tensor, label: float) -> Tensor:
        """Return how far the scores of (count, frames, joints, 3) places are from `label`, squared."""
        places = places / self._size
        root, relative = places[:, :, self._hips], (places - places[:, :, self._hips, None]).flatten(2)
        features = torch.cat([30 * root.diff(dim=1), 3 * relative[:, 1:], 30 * relative.diff(dim=1)], -1).transpose(
            1, 2
        )
        fitting = [
            critic for critic, frames in zip(self.critics, (LONG, SHORT), strict=True) if frames <= features.shape[2]
        ]
        return torch.stack([(critic(features) - label).square().mean() / 2 for critic in fitting]).sum()
