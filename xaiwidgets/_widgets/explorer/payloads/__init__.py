"""What the browser is sent. js/src/explorer/state/payload.ts has a type for each function here."""
