"""The outliner, the malignancy scorer and the detector as models."""
