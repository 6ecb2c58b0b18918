"""The command line: arguments in, tables out, and no probability logic."""
