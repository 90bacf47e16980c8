"""From ratings to statistics, tables and figures."""
