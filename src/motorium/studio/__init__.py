"""The browser interface. It displays a live graph or a recording, and calls the library."""
