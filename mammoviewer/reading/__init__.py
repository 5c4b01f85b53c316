"""Reading a study, without widgets: hangings and previews."""
