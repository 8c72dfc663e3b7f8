"""What every package needs: errors, progress, limits, and files that are written safely."""
