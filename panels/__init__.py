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
    main,
    members,
    model,
    nodes,
    options,
    quality,
    solver,
)

MODULES = (
    main,
    graph,
    members,
    examples,
    axes,
    faces,
    cleanup,
    quality,
    bake,
    driving,
    nodes,
    engines,
    cryengine,
    options,
    solver,
    model,
)
