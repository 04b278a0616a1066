"""The report's figures. Importing these modules imports matplotlib."""
