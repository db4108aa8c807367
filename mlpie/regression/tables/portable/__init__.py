"""The rules by which a cell becomes a number. The Python download copies them, with ``cells``.

So these modules import only NumPy, the standard library, ``cells`` and each other, and no two of
them define the same name.
"""
