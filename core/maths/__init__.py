"""Array maths that knows nothing of rigs or spaces."""
