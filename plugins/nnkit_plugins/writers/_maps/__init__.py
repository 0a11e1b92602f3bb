"""The maps that the picture and the report share.

scales.py      levels and their colours
geography.py   coasts and borders
compass.py     which way the axes run
margins.py     the axes' labels and the colour bar
sheet.py       the shading, outlines and coasts that every map has
labels.py      numbers and names that do not overlap
marks.py       stations and wind arrows
record.py      what is kept of a cube as it streams past
panels.py      each map of a variable
series.py      the chart of areas' means
stepper.py     the report's map that steps through the times
writer.py      the base of both writers
"""
