"""What PyInstaller reads. It runs in the Python that is being frozen."""
