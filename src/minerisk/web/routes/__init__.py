"""The app's pages and the HTTP API."""
