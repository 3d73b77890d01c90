"""Documents: the page for a reviewer, the methods paragraph, and tables for a paper."""
