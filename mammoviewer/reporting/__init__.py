"""BI-RADS reports: the draft, what it freezes when it is finished, and its pages."""
