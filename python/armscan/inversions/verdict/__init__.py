"""The evidence on each event, its verdict, and whether it gets a row."""
