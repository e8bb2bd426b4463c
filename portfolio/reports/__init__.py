"""Turns results into text, figures and pages. It opens no folder and stores nothing."""
