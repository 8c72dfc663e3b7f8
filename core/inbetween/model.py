"""A trained network with its skeleton, and its file: plain arrays and JSON in a .npz, never a pickle."""

from __future__ import annotations

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..base.errors import BlendSpaceError
from ..base.files import replacing
from . import network
from .body import Body
from .network import Design

FORMAT, VERSION = "blendspace-inbetween", 1
MAX_BYTES = 1_000_000_000  # Unpacked. A checkpoint at the paper's size has about 100 million.
_BODY_ARRAYS = ("parents", "turns", "slides", "rotations", "places", "left")
_DAMAGE = (KeyError, TypeError, ValueError, IndexError, EOFError, OverflowError, RuntimeError, MemoryError, SyntaxError)


@dataclass(frozen=True, eq=False)
class Model:
    body: Body
    feet: tuple[tuple[str, bool], ...]  # each one's bone, and whether it is planted past that bone's joint
    fps: float
    design: Design
    weights: Mapping[str, np.ndarray]
    record: dict[str, Any] = field(default_factory=dict)  # how it was trained, and its held-out scores

    def generate(
        self, past: np.ndarray, down: np.ndarray, target: np.ndarray, gap: int, variation: float = 0.0, seed: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """As `network.generate`, in numpy. `variation` is the size of the target noise, which `seed` draws."""
        noise = variation * np.random.default_rng(seed).normal(size=(len(past), 2 * self.design.embedding))
        given = [np.asarray(part, np.float32) for part in (past, down, target, noise)]
        return network.generate(np, self.weights, self.design, given[0], given[1], given[2], gap, given[3])


def save(model: Model, path: str | Path, extra: Mapping[str, np.ndarray] | None = None) -> None:
    """Write the model. A checkpoint is a model with `extra` arrays."""
    body = model.body
    about = {"format": FORMAT, "version": VERSION, "fps": model.fps, "design": vars(model.design), "feet": model.feet}
    about |= {"bones": body.names, "hips": body.hips, "size": body.size, "record": model.record}
    arrays: dict[str, Any] = {
        "about": np.frombuffer(json.dumps(about, allow_nan=False).encode(), np.uint8),
        **{f"body/{name}": getattr(body, name) for name in _BODY_ARRAYS},
        **{f"weights/{name}": values for name, values in model.weights.items()},
        **{f"extra/{name}": values for name, values in (extra or {}).items()},
    }
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez(file, **arrays)


def load(path: str | Path) -> Model:
    return load_checkpoint(path)[0]


def load_checkpoint(path: str | Path) -> tuple[Model, dict[str, np.ndarray]]:
    """Return the model, and its extra arrays."""
    try:
        arrays = _arrays(Path(path))
        about = json.loads(arrays["about"].tobytes())
        if about["format"] != FORMAT:
            raise ValueError(about["format"])
        if about["version"] > VERSION:
            raise BlendSpaceError(
                f'"{path}" was made by a newer Blend Spaces (format {about["version"]}). Update the add-on.'
            )
        parts = {name: arrays[f"body/{name}"] for name in _BODY_ARRAYS}
        body = Body(tuple(map(str, about["bones"])), hips=int(about["hips"]), size=float(about["size"]), **parts)
        design, feet = Design(**about["design"]), tuple((str(bone), bool(tail)) for bone, tail in about["feet"])
        shapes = network.shapes(design, body.width, len(feet))
        model = Model(
            body, feet, float(about["fps"]), design, {n: arrays[f"weights/{n}"] for n in shapes}, dict(about["record"])
        )
        if not _is_whole(model, shapes):
            raise ValueError(path)
    except BlendSpaceError:
        raise
    except (*_DAMAGE, zipfile.BadZipFile, zlib.error, OSError) as error:
        if isinstance(error, OSError) and not Path(path).is_file():
            raise BlendSpaceError(f'Cannot read "{path}": {error.strerror}. Check the path.') from None
        raise BlendSpaceError(
            f'"{path}" is not a model, or is damaged. Make one with `blendspace inbetween train`.'
        ) from None
    return model, {name.removeprefix("extra/"): values for name, values in arrays.items() if name.startswith("extra/")}


def _arrays(path: Path) -> dict[str, np.ndarray]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise BlendSpaceError(
                f'"{path}" unpacks to over {MAX_BYTES // 10**6:,} MB, which no model does. Choose another.'
            )
        if archive.testzip():
            raise ValueError(path)
        return {
            name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
            for name in archive.namelist()
        }


def _is_whole(model: Model, shapes: Mapping[str, tuple[int, ...]]) -> bool:
    body, count = model.body, len(model.body.names)
    sizes = [getattr(body, name).shape for name in _BODY_ARRAYS]
    return bool(
        sizes == [(count,), (count,), (count,), (count, 4), (count, 3), (3,)]
        and body.turns.dtype == body.slides.dtype == bool
        and body.parents.dtype.kind == "i"
        and ((body.parents >= -1) & (body.parents < np.arange(count))).all()
        and (body.turns & body.slides)[body.parents < 0].all()
        and 0 <= body.hips < count
        and 1 <= model.fps <= 10_000
        and all(model.weights[name].shape == shape for name, shape in shapes.items())
        and all(
            np.isfinite(values).all() for values in (*model.weights.values(), body.rotations, body.places, body.left)
        )
        and (model.weights["spread"] > 0).all()
        and (model.weights["step"] > 0).all()
    )


@dataclass(frozen=True)
class Settings:
    """How to train. It is apart from `training`, so that it can be read without PyTorch."""

    design: Design = Design()  # noqa: RUF009
    minutes: float = 10.0
    steps: int = 0  # instead of the minutes, for a run that comes out the same each time
    batch: int = 48
    mirror: bool = True
    critics: bool = True
    noise: bool = True
    device: str = ""  # "cpu", "cuda" and so on; empty takes a GPU where there is one
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 < self.minutes < 1e6 or self.steps < 0 or self.seed < 0 or not 1 <= self.batch <= 65_536:
            raise BlendSpaceError("Give minutes above 0, steps and a seed of 0 or more, and a batch of 1 to 65,536.")
