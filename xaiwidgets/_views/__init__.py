"""What each panel shows, as plain data. The browser, matplotlib and the stills all draw these."""
