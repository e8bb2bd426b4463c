"""What all other packages share. Nothing here imports numba.

- ``problem``, ``arm`` and ``plan``: all that the engine asks of a problem. Read these first.
- ``settings``, ``specs`` and ``options``: what users ask for.
- ``parameters`` and ``spaces``: the values that arms and allocators take.
- ``result``, ``comparison``, ``account`` and ``errors``: what users get back.
- ``topics`` and ``charts``: what a problem gives a report to show.
- ``moments`` and ``plain_data``: the statistics of costs; JSON and digests.
"""
