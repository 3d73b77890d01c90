"""The widget that sets several models side by side."""
