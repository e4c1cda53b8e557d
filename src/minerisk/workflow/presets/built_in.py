"""The presets that ship with minerisk. The command's help reads this, so it imports nothing."""

BUILT_IN = ("goaf", "gas", "stope", "rockburst", "squeezing")
"""Each is the TOML file of its name in this folder."""
PRESET_NAMES = ", ".join(BUILT_IN)
