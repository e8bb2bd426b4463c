"""Reads projects from tables: those typed by hand, and the exports of planning programs."""
