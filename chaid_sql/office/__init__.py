"""Files for a client: a PowerPoint deck and an Excel workbook that say what the report says."""
