"""How often usetop names the cause of a real incident. docs/testing.md gives the method."""
