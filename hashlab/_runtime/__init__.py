"""What every layer needs: argument checks, compiled kernels, threads and shared work."""
