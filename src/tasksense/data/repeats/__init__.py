"""Finding unmarked repeat scans."""
