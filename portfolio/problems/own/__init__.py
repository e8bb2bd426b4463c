"""Users' own solvers, on our problems or on any problem at all.

``arguments`` and ``line_up_file`` read what users say. A ``plugin`` is one solver; ``calling`` runs
it, as a function (``code``, ``sources``) or as a ``command``. A ``definition`` makes a ``problem``
of each ``instance``. ``answers`` reads what its solvers return, and ``payloads`` packs that.
"""

READING_OPTIONS = ()
GENERATING_OPTIONS = ()
