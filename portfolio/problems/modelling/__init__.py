"""What the typed APIs of all families share: named parts, and times."""
