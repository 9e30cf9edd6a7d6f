"""The components that run in the browser, with their scripts and style."""
