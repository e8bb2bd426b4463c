"""The plan that a dispatcher hands out: its workbook, its report and its GeoJSON."""
