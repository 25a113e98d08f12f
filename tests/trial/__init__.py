"""How often usetop names the cause of a real incident. See docs/contributing/testing.md."""
