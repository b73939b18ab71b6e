"""Publishers, subscribers and message conversion."""
