"""Users' tables: reading them as people save them, and turning their columns into variables.

A file becomes a ``Grid`` of cells (``files``), then a ``Table`` of typed columns (``reader``),
then the ``Data`` of a fit (``table``). New rows become a model's ``Inputs`` (``new_rows``).

The rules for a single cell are in ``regression.portable``. ``table``, ``column``, ``encoding``,
``options`` and ``limits`` need no Arrow, so the web process can import them.
"""
