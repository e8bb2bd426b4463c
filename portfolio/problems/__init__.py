"""One folder per model. ``registry`` lists them."""
