"""The frame round the images: menus, toolbar, panels, banner and status bar."""
