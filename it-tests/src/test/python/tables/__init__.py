"""Statements on real Delta and Iceberg tables. These cases need their own Spark session."""
