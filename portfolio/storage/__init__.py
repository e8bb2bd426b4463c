"""What a solve leaves on disk: its record, and the files of its result.

- ``record`` is the SQLite file, ``schema`` its documents, and ``saved_solve`` what they mean.
- ``format_1`` and ``format_1_tables`` open records of the older format.
- ``folder`` names and writes the files of a result, and ``files`` keeps the user's edits safe.
- ``past_solves``, ``past_parameters`` and ``recordings`` read earlier runs back, as experience.
"""
