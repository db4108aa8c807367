"""Users' tables: reading them as people save them, and turning their columns into variables.

``table``, ``column``, ``encoding``, ``cells``, ``options`` and ``limits`` need NumPy alone, so
the web process can import them. The modules that read files need pandas.
"""
