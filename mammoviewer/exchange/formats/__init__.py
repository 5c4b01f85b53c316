"""One module for each format other than DICOM."""
