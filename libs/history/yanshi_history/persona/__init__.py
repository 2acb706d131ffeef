"""The owner's manner: measured, distilled into a persona, and compared."""
