"""Making a model of a stored run: finding its data and its method again, and fitting them."""
