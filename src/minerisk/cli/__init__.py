"""The command line: parse, call the workflow, print."""

from minerisk.cli.app import main as main
