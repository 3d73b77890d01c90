"""What the browser is sent. js/src/state/payload.ts has a type for each function here."""
