"""Live feeds: MQTT, and the sensors of any feed with their limits and health."""
