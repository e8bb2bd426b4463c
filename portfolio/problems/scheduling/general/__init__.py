"""The search for any instance that no specialist honours, such as a plant with all features."""
