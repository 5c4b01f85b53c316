"""Quizzes, walk-throughs of the papers, and the demo, without widgets."""
