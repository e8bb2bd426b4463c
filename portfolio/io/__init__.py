"""Files as text, numbers and tables. Nothing here knows any problem."""
