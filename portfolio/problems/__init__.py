"""One folder per family of problems: ``routing``, ``scheduling`` and ``own``.

- ``family`` says what a family must offer, and ``registry`` lists them.
- ``reading`` turns the user's files and ``read_options`` into a problem. ``recognising`` tells what
  each sheet states. ``constraints`` and ``left_out`` refuse what would wrongly go unread.
- ``solution_text`` takes in a user's solution, and ``generating`` makes random instances.
- ``search`` is what the searches of all families share.
"""
