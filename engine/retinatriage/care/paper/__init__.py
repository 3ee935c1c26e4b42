"""What goes on paper or into the health record: the report, the note and the patient’s handout."""
