"""A schedule as people take it in: its main facts, tables, charts and workbook."""
