"""The seven fuzzy contrast enhancers, each a curve over grey levels."""

from mammoviewer.methods.enhance.enhancer import Enhancer
from mammoviewer.methods.enhance.fusion import OwaGenetic, OwaHongKim
from mammoviewer.methods.enhance.fuzzy_sets import FUZZY_SETS

ENHANCERS: dict[str, Enhancer] = {e.name: e for e in (*FUZZY_SETS, OwaGenetic(), OwaHongKim())}

__all__ = ["ENHANCERS", "Enhancer"]
