"""Walk-throughs of the methods and the lesson on evaluation, as data for the window to draw."""
