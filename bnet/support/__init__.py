"""What every layer needs: files, text, numbers as typed, limits and progress."""
