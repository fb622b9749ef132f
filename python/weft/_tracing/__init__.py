"""Running a Python function on placeholders, with the conventions of Python and NumPy."""
