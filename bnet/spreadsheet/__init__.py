"""A model's tables and params as a workbook, for someone to fill in and send back."""
