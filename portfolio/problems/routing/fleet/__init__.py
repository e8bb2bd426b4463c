"""Routes for a fleet of vehicles, with capacities and time windows.

``data`` says what a fleet is, and ``solution`` how its routes are held in one array.
"""
