"""The setup program and the MSI."""
