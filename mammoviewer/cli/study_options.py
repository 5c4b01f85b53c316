"""The options that name one reader's view of one study."""

import argparse


def add_study_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--study",
        default="",
        help="its UID, its patient's id or an image's file name, if the project has several",
    )
    parser.add_argument("--reader", default="", help="whose, if several have read it")
