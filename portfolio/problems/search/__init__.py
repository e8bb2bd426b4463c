"""What the searches of all problems share."""
