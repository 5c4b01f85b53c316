"""From other people's files to the project: recognise, stage, then store."""
