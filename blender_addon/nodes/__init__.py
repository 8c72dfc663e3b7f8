"""The node editor: a view of `core.graph`, with its preview and its bake."""
