"""The jobs that the library, the command line and the web app share."""
