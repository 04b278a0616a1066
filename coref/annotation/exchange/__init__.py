"""Tasks that leave a project as files, and labels that come back or come from elsewhere."""
