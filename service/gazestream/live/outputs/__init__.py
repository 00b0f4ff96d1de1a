"""Where messages go besides their own topics: Home Assistant, VSS and the disk."""
