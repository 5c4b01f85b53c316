"""The credits on the shipped models' cards."""

CBIS_DDSM = (
    "CBIS-DDSM: Lee, Gimenez, Hoogi, Miyake, Gorovoy and Rubin, Scientific Data 4:170177 (2017), "
    "doi:10.7937/K9/TCIA.2016.7O02S9CY, CC BY 3.0"
)
CDD_CESM = "CDD-CESM: Khaled and others, Scientific Data 9:122 (2022), CC BY 4.0"
INBREAST = "INbreast: Moreira and others, Academic Radiology 19:236 (2012)"
RSNA = "RSNA Screening Mammography Breast Cancer Detection (2023)"
DINOV2 = "Built on DINOv2-small: Oquab and others (2023), Apache 2.0"
EFFICIENTNET = "Also on EfficientNet-B0: Tan and Le (2019), with weights from timm, Apache 2.0"
