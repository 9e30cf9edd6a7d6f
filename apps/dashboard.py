"""Run with: panel serve apps/dashboard.py --address 127.0.0.1

Then open http://localhost:5006/dashboard.
"""

from hashlab.lab import page

page().servable(title="hashlab")
