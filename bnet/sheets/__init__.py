"""Files of cases, as spreadsheets save them: CSV, TSV, xlsx and Parquet."""
