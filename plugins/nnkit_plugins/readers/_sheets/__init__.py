"""From lines of text, or a workbook's cells, to a table: its header, footer and numbers."""
