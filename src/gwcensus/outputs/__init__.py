"""Result files, tables and figures."""
