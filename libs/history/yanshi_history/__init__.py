"""From years of chat to a twin: reading exports, the report, and the measures of style."""
