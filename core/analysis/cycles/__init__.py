"""From raw takes to loops."""
