"""From a lab file to the form or the worklist. Imported only when a file is opened."""
