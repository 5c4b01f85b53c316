"""Make the frozen backbone from DINOv2-small again: python -m scripts.mass_backbone TARGET"""

import argparse
import zlib
from pathlib import Path

from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file, save

from mammoviewer.methods.networks.masses.encoder import grey_backbone
from mammoviewer.methods.networks.masses.packing import pack

SOURCE = "timm/vit_small_patch14_dinov2.lvd142m"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", type=Path, metavar="TARGET")
    target = parser.parse_args().target
    weights = grey_backbone(load_file(hf_hub_download(SOURCE, "model.safetensors")))
    # Rounded weights have no repeats to find, so Huffman coding alone is smallest and quickest.
    gzip = zlib.compressobj(wbits=31, strategy=zlib.Z_HUFFMAN_ONLY)
    target.write_bytes(gzip.compress(save(pack(weights, levels_per_sigma=10))) + gzip.flush())


if __name__ == "__main__":
    main()
