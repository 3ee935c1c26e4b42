"""Patient lists and lab messages, in and out."""
