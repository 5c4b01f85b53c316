"""A report's PDF as an Encapsulated PDF object, in its patient's study."""

import datetime

import highdicom as hd
from pydicom import uid
from pydicom.dataset import Dataset
from pydicom.sr.coding import Code

from mammoviewer.exchange.dicom.source import SourceImage

_TITLE = Code("111400", "DCM", "Breast Imaging Report")


def write_document(source: SourceImage, pdf: bytes) -> Dataset:
    now = datetime.datetime.now()
    document = hd.SOPClass(
        study_instance_uid=source.dataset.StudyInstanceUID,
        sop_class_uid=uid.EncapsulatedPDFStorage,
        modality="DOC",
        transfer_syntax_uid=uid.ExplicitVRLittleEndian,
        content_date=now.date(),
        content_time=now.time(),
        **source.new_object(9005, ""),
    )
    document.SeriesDescription = "Report"
    document.copy_patient_and_study_information(source.dataset)
    document.ConversionType = "WSD"
    document.AcquisitionDateTime = None
    document.BurnedInAnnotation = "YES"
    document.DocumentTitle = _TITLE.meaning
    document.ConceptNameCodeSequence = [hd.sr.CodedConcept.from_code(_TITLE)]
    document.MIMETypeOfEncapsulatedDocument = "application/pdf"
    document.EncapsulatedDocument = pdf + b"\0" * (len(pdf) % 2)
    document.EncapsulatedDocumentLength = len(pdf)
    return document
