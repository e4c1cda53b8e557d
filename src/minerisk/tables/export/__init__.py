"""Writing tables and workbooks."""
