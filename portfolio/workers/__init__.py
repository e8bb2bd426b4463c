"""Threads, processes and clusters behind one interface, and the signals that stop them."""
