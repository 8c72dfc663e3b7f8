"""The sidebar tab. Panels only draw."""

from . import (
    axes,
    bake,
    cleanup,
    cryengine,
    driving,
    engines,
    examples,
    faces,
    graph,
    inbetween,
    main,
    members,
    model,
    nodes,
    options,
    quality,
    rig,
    solver,
)

# From the top: what a newcomer needs without scrolling, then editing the space, then other uses of it.
MODULES = (
    main,
    bake,
    engines,
    graph,
    members,
    examples,
    axes,
    faces,
    rig,
    cleanup,
    quality,
    options,
    solver,
    model,
    driving,
    nodes,
    inbetween,
    cryengine,
)
