"""The control room: it follows a feed, keeps its alarms in the register, and switches nothing."""
