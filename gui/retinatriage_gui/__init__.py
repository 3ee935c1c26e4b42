"""The window. It shows what the engine decides, and holds no clinical logic and no SQL."""
