"""Goal arbitration and closed-loop plan execution."""
