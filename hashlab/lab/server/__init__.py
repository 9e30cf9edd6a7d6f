"""The web server: who may connect, and what it does while idle."""
