"""Whether a driver is attentive: glances, head pose and eyelids in, alerts out."""
