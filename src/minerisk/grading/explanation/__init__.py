"""Why a site has its grade, and why it needs review."""
