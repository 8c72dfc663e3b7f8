"""The sidebar tab. Panels only draw."""

from . import (
    axes,
    contacts,
    cryengine,
    deliver,
    driving,
    examples,
    faces,
    graph,
    inbetween,
    members,
    model,
    nodes,
    options,
    play,
    quality,
    retargeting,
    rig,
    solver,
    spaces,
    warping,
)

# From the top, in the order of the work. A panel comes after the one that holds it.
MODULES = (
    *(rig, retargeting),
    *(spaces, members, examples, contacts, axes),
    *(play, graph),
    *(quality, warping, model, options, solver, faces),
    deliver,
    *(driving, nodes, inbetween, cryengine),
)
