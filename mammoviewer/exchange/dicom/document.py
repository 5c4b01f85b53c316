"""A new DICOM document in an image's study, and a report as an encapsulated PDF."""

import datetime

import highdicom as hd
from pydicom import uid
from pydicom.dataset import Dataset
from pydicom.sr.coding import Code

from mammoviewer.exchange.dicom.source import SourceImage

_TITLE = Code("111400", "DCM", "Breast Imaging Report")


def new_document(
    source: SourceImage, sop_class: str, modality: str, series: int, description: str
) -> hd.SOPClass:
    """An empty document in a new series of the image's study, with its patient."""
    now = datetime.datetime.now()
    document = hd.SOPClass(
        study_instance_uid=source.dataset.StudyInstanceUID,
        sop_class_uid=sop_class,
        modality=modality,
        transfer_syntax_uid=uid.ExplicitVRLittleEndian,
        content_date=now.date(),
        content_time=now.time(),
        **source.new_object(series, ""),
    )
    document.SeriesDescription = description
    document.copy_patient_and_study_information(source.dataset)
    return document


def write_document(source: SourceImage, pdf: bytes) -> Dataset:
    document = new_document(source, uid.EncapsulatedPDFStorage, "DOC", 9005, "Report")
    document.ConversionType = "WSD"
    document.AcquisitionDateTime = None
    document.BurnedInAnnotation = "YES"
    document.DocumentTitle = _TITLE.meaning
    document.ConceptNameCodeSequence = [hd.sr.CodedConcept.from_code(_TITLE)]
    document.MIMETypeOfEncapsulatedDocument = "application/pdf"
    document.EncapsulatedDocument = pdf + b"\0" * (len(pdf) % 2)
    document.EncapsulatedDocumentLength = len(pdf)
    return document
