"""Training the network of a space."""

from __future__ import annotations

from ..base.errors import BlendSpaceError
from ..base.progress import Steps, as_part
from ..solvers import network
from ..solvers.options import Options
from .layout import NETWORK_SEPARATOR, EmbeddedLayout
from .space import BlendSpace


def training(space: BlendSpace) -> Steps[str]:
    """Return the text for `Method.trained`."""
    if space.spec.members:
        raise BlendSpaceError(f'"{space.spec.name}" is combined from other spaces. Train their networks instead.')
    own = space.layout
    problems = EmbeddedLayout(own.axes, own.positions, own.directed, "network", own.method).problems()
    texts = []
    for number, (points, options) in enumerate(problems):
        texts.append((yield from as_part(network.training(points, Options(**options)), number, len(problems))))
    return NETWORK_SEPARATOR.join(texts)
