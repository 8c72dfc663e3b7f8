"""Training the network of a space."""

from __future__ import annotations

from ..errors import BlendSpaceError
from ..progress import Steps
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
        steps = network.training(points, Options(**options))
        try:
            while True:
                done, total = next(steps)
                yield "Training the network", number * total + done, len(problems) * total
        except StopIteration as finished:
            texts.append(finished.value)
    return NETWORK_SEPARATOR.join(texts)
