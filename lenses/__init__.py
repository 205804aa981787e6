"""The finding: functions from one commit to its faults."""
