"""What a solve leaves on disk: its record, and the files of its result."""
