"""The explorer. js/src/explorer/ is the browser's half."""
