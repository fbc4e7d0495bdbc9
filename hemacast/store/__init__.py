"""The database: tables and the operations on them."""
