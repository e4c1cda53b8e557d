"""The web app and the HTTP API: parse, call the workflow, show."""
