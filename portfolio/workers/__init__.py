"""Threads, processes and clusters behind one interface, and the signals that stop them.

- ``backends`` chooses where work is done, and ``executors`` gives each choice the same interface.
- ``pool`` queues calls, and survives crashes and hangs. ``mapping`` feeds it many tasks.
- ``signals`` turns Ctrl-C into a request to stop, and ``janitor`` cleans up after a kill.
- ``joblib_internals`` holds every use of joblib's private parts.
"""
