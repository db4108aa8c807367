"""Users' tables: reading them as people save them, and turning their columns into variables.

A file becomes a ``Grid`` of cells (``files``), then a ``Table`` of typed columns (``reader``),
then the ``Data`` of a fit (``table``). New rows become a model's ``Inputs`` (``new_rows``).

``portable`` holds every rule for a single cell. ``table``, ``column``, ``encoding``, ``options``
and ``limits`` need NumPy alone, so the web process can import them; reading needs Arrow.
"""
