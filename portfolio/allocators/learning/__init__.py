"""The statistics behind ``Experience``: arrays in, arrays out.

The default allocator needs ``regrets`` of each earlier instance, their ``similarity`` to the new
one, and from both the arms' ``chances``. It also uses their ``widths``. The contextual allocators
need only ``regression``.
"""
