"""The three mass networks: outliner, malignancy scorer and detector."""
