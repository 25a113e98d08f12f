"""What the tests share. The fixtures that hand these out are in conftest.py."""
