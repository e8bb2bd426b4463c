"""Runs one solve, of any problem. Start with ``loop``; ``solve`` puts its parts together.

==========================================  ==================================================
``state``, ``incumbent``, ``pool``,         what a solve has learnt, as plain data
``arm_record``, ``tasks``
``chooser``, ``policy``, ``exact_timing``   which run comes next
``stopping``, ``pacing``, ``turns``         when to stop, and in which order results are told
``in_flight``, ``executor``, ``worker``     how a run gets to a worker and back
``combining``                               the second stage
``checkpoints``, ``progress``,              what is saved and shown
``summing_up``
``line_up``, ``seeds``, ``clock``           the user's arms, the seeds of runs, and the time
==========================================  ==================================================
"""
