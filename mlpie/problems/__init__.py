"""The kinds of problem. Each is a package that settings.PROBLEMS names, with a Problem in
problem.py, its Solver in worker/, its pages in urls.py and its background tasks in tasks.py.
"""
