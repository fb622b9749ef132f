"""The operations of the language, as the package exports them."""
