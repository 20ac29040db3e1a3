"""From the event table to one standard set of weighted samples per event."""
