"""The maps that the picture and the report share.

scales.py      levels and their colours
geography.py   coasts and borders
sheet.py       what every map has: axes, outlines and a colour bar
labels.py      numbers and names that do not overlap
record.py      what is kept of a cube as it streams past
panels.py      each map of a variable
stepper.py     the report's map that steps through the times
"""
