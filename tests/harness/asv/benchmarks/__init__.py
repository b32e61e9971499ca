"""A suite in the style of airspeed velocity."""
