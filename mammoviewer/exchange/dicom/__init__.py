"""Findings as DICOM objects: segmentations, structured reports and presentation states."""
