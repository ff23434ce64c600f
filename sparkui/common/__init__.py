"""What every other part needs: files, progress reports and messages."""
