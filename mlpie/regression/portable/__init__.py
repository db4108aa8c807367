"""The rules by which a cell becomes a number. The Python download copies them whole.

So these modules import only NumPy, the standard library and each other, and no two of them
define the same name.
"""
