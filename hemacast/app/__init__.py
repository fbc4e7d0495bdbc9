"""What people and systems call: HTTP, the console and the command line."""
