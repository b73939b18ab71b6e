"""Safety checks that all motion passes: validation, interlock, watchdog and braking."""
