"""The presets that ship with minerisk. Each is the TOML file of its name in this folder."""

from minerisk.messages import say

BUILT_IN = {
    "goaf": say("Goaf: nine factors, ranks 1 to 3"),
    "gas": say("Gas: four readings, levels 0 to 4"),
    "stope": say("Open stope: stability number and hydraulic radius"),
    "rockburst": say("Rockburst: stress, strength and stored energy"),
    "squeezing": say("Tunnel squeezing: depth, rock quality and support"),
}
PRESET_NAMES = ", ".join(BUILT_IN)
