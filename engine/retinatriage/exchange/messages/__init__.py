"""Lab files in FHIR R4 and HL7 v2, read into inputs; and an assessment written as FHIR."""
