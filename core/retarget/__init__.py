"""Moving a clip from one rig to another."""
