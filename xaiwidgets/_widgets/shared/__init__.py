"""What all the widgets share. js/src/shared/ is the browser's half."""
