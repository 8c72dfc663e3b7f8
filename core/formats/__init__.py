"""Text that users write and files that we export."""
