"""The tabs of the control panel. Each `*_panel` module has a `build_panel` that adds one."""
