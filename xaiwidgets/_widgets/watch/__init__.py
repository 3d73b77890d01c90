"""The widget that follows training. js/src/watch/ is the browser's half."""
