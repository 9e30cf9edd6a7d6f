"""The data and the runs that all pages share, and the threads that work on them."""
