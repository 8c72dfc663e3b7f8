"""A blend space: its editable description, and the frozen evaluator that it compiles to."""
