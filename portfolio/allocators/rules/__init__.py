"""The built-in rules for choosing the next arm, a module to a rule."""
