"""The field's nouns: Patient, Study, Reading, Finding, Prediction, Report and Visibility."""
