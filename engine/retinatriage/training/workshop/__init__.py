"""`retinatriage train`: the papers' methods on a clinic's own table, under one harness."""
