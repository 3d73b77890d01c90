"""The widget that shows LIME at work on one image."""
